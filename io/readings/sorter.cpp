#include "io/readings/sorter.hpp"

#include <algorithm>
#include <array>
#include <atomic>
#include <numeric>

namespace isokern::io {

void Sorter::renumber(Workers& workers, std::span<const std::uint32_t> numbers) {
  const std::size_t tasks = tasks_for(workers);
  workers.for_each(tasks, [&](std::size_t task) {
    for (std::size_t k = first_of(task, tasks), end = first_of(task + 1, tasks); k < end; ++k)
      all_.series_of[k] = numbers[all_.series_of[k]];
  });
}

/// A counting sort, in which each task counts and then places a stretch of the readings.
Order Sorter::group_by_sensor(Workers& workers, Range range) {
  const std::size_t sensors = readings_.names.size();
  const std::size_t tasks = std::min(tasks_for(workers), all_.time.size() / (8 * sensors + 1) + 1);
  std::vector<std::vector<std::int64_t>> next(tasks);
  std::atomic<std::int64_t> in_range = 0;
  const auto each_kept = [&](const auto& visit) {
    in_range = 0;
    workers.for_each(tasks, [&](std::size_t task) {
      next[task].resize(sensors);
      std::int64_t count = 0;
      for (std::size_t k = first_of(task, tasks), end = first_of(task + 1, tasks); k < end; ++k) {
        if (!range.has(all_.time[k])) continue;
        ++count;
        if (!std::isnan(all_.value[k])) visit(next[task][all_.series_of[k]]++, k);
      }
      in_range += count;
    });
  };
  each_kept([](std::int64_t, std::size_t) {});
  Order order{{0}, {}};
  for (std::size_t s = 0; s < sensors; ++s) {
    std::int64_t place = order.starts.back();
    for (std::vector<std::int64_t>& own : next) place += std::exchange(own[s], place);
    order.starts.push_back(place);
  }
  order.readings.resize(order.starts.back());
  each_kept([&](std::int64_t place, std::size_t k) {
    order.readings[place] = static_cast<std::uint32_t>(k);
  });
  readings_.missing = in_range - order.starts.back();
  return order;
}

Order Sorter::sort(Workers& workers, Range range) {
  Order order = group_by_sensor(workers, range);
  const auto comes_first = [&](std::uint32_t a, std::uint32_t b) {
    for (const Column<double>* column : {&all_.time, &all_.x, &all_.y, &all_.value, &all_.noise}) {
      if (!column->empty() && (*column)[a] != (*column)[b]) return (*column)[a] < (*column)[b];
    }
    return false;
  };
  each_sensor(workers, [&](std::size_t s) {
    const auto own = std::span(order.readings).subspan(order.starts[s], order.of(s).size());
    if (!std::ranges::is_sorted(own, comes_first)) std::ranges::sort(own, comes_first);
  });
  return order;
}

void Sorter::gather(Workers& workers, const Order& order) {
  const std::size_t count = order.readings.size();
  readings_.starts = order.starts;
  readings_.times.resize(count);
  readings_.values.resize(count);
  readings_.noise.resize(!all_.noise.empty() ? count : 0);
  readings_.places.resize(readings_.has_places ? 2 * count : 0);
  std::vector<std::int64_t> simultaneous(readings_.names.size());
  each_sensor(workers, [&](std::size_t s) {
    for (std::int64_t to = order.starts[s]; to < order.starts[s + 1]; ++to) {
      const std::uint32_t from = order.readings[to];
      if (to > order.starts[s] && has_one_input(all_, from, order.readings[to - 1]))
        ++simultaneous[s];
      readings_.times[to] = all_.time[from];
      readings_.values[to] = all_.value[from];
      if (!all_.noise.empty()) readings_.noise[to] = all_.noise[from];
      if (readings_.has_places)
        std::ranges::copy(std::array{all_.x[from], all_.y[from]}, &readings_.places[2 * to]);
    }
  });
  readings_.simultaneous = std::reduce(simultaneous.begin(), simultaneous.end());
}

std::size_t Sorter::tasks_for(const Workers& workers) const {
  return std::min(workers.round(), all_.time.size() / 16384 + 1);
}
std::size_t Sorter::first_of(std::size_t task, std::size_t tasks) const {
  return all_.time.size() * task / tasks;
}

void Sorter::each_sensor(Workers& workers, const std::function<void(std::size_t)>& visit) const {
  const std::size_t sensors = readings_.names.size();
  const std::size_t tasks = std::min(sensors, tasks_for(workers));
  workers.for_each(tasks, [&](std::size_t task) {
    for (std::size_t s = sensors * task / tasks; s < sensors * (task + 1) / tasks; ++s) visit(s);
  });
}

}  // namespace isokern::io
