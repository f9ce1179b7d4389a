#include "io/print.hpp"

#include <algorithm>
#include <span>
#include <vector>

namespace isokern::io {

void print_in_order(Workers& workers, Output& output, std::size_t count, std::size_t each,
                    const std::function<void(std::string&, std::size_t, std::size_t)>& print) {
  // One thread writes the pieces of the last round while the others print the next.
  std::vector<std::string> ready(workers.round());
  std::vector<std::string> printing(ready.size());
  std::size_t waiting = 0;
  for (std::size_t first = 0; first < count || waiting > 0;) {
    const std::size_t pieces = std::min(printing.size(), (count - first + each - 1) / each);
    const std::size_t writers = waiting > 0 ? 1 : 0;
    workers.for_each(writers + pieces, [&](std::size_t task) {
      if (task < writers) {
        for (const std::string& text : std::span(ready).first(waiting)) output.write(text);
        return;
      }
      // On this thread's stack, since neighbours in the list share a cache line.
      std::string text = std::move(printing[task - writers]);
      text.clear();
      const std::size_t begin = first + (task - writers) * each;
      print(text, begin, std::min(begin + each, count));
      printing[task - writers] = std::move(text);
    });
    first = std::min(count, first + pieces * each);
    waiting = pieces;
    ready.swap(printing);
  }
}

}  // namespace isokern::io
