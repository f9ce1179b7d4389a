#pragma once

#include <isokern/c/core.h>
#include <stdio.h>
#include <string.h>

static int failures = 0;

static inline void expect(int holds, const char* text, int line) {
  if (holds) return;
  printf("line %d: %s (latest message: %s)\n", line, text, isokern_message());
  ++failures;
}

#define EXPECT(condition) expect(condition, #condition, __LINE__)
#define EXPECT_OK(call) EXPECT((call) == ISOKERN_OK)
#define EXPECT_REFUSED(call, words) \
  EXPECT((call) == ISOKERN_INVALID_ARGUMENT && strstr(isokern_message(), words) != NULL)
