#include "progress.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <cstdio>
#include <utility>

namespace isokern::cli {

ProgressBar::ProgressBar(std::string label)
    : label_(std::move(label)), on_terminal_(isatty(STDERR_FILENO) != 0) {}

ProgressBar::~ProgressBar() {
  if (drawn_) std::fputs("\r\x1b[K", stderr);
}

void ProgressBar::update(double done) {
  constexpr int width = 40;
  if (!on_terminal_ || since_drawn_.seconds() < 0.2) return;
  done = std::clamp(done, 0.0, 1.0);
  fmt::print(stderr, "\r{} [{:<{}}] {:3.0f}%", label_,
             std::string(static_cast<std::size_t>(done * width), '#'), width, 100 * done);
  since_drawn_ = {};
  drawn_ = true;
}

}  // namespace isokern::cli
