# Turns the headers' plain comments into the kind that Doxygen reads.

/NOLINT/s|/[/*] NOLINT.*||

# C++: the comment that follows `#pragma once` describes the file.
1s|^#pragma once$|/// @file|
/^\/\/\/ @file$/ {
  n
  s|^$|///|
  :opening
  n
  s|^//|///|
  t opening
}
# One among the members of a type describes the next.
s|^  // |  /// |

# C: so does the comment that follows the include guard. Any other describes the declaration that
# it precedes, or the one whose line it ends.
4s|^/\* |/** @file\n|
s|^\( *\)/\* |\1/** |
s| /\* | /**< |
