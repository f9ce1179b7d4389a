#pragma once

// Patatrack's binary files, written byte by byte as docs/raw-data.md describes them.

#include <array>
#include <cstdint>
#include <cstring>
#include <string>
#include <vector>

namespace isokern::test {

template <class... Values>
std::string bytes_of(const Values&... values) {
  std::string bytes;
  (bytes.append(reinterpret_cast<const char*>(&values), sizeof(values)), ...);
  return bytes;
}

template <class T>
std::string patched(std::string bytes, std::size_t offset, T value) {
  std::memcpy(&bytes.at(offset), &value, sizeof(value));
  return bytes;
}

/// A FED's id, its length and its block, with a sound header and trailer.
inline std::string fed_block(std::uint32_t fed, std::vector<std::uint32_t> words) {
  words.resize(words.size() + words.size() % 2);
  const auto length = static_cast<std::uint32_t>(words.size() / 2 + 2);
  std::string bytes = bytes_of(fed, 8 * length, fed << 8, 0x50000001U);
  for (const std::uint32_t word : words) bytes += bytes_of(word);
  return bytes + bytes_of(0U, 0xa0000000U | length);
}

inline std::string raw_event(const std::vector<std::string>& blocks) {
  std::string bytes = bytes_of(static_cast<std::uint32_t>(blocks.size()));
  for (const std::string& block : blocks) bytes += block;
  return bytes;
}

/// fed, link, roc, det_id, chip and module; then 1 for a bad chip, or 2 for one not to unpack.
using CablingEntry = std::array<std::uint32_t, 7>;

inline std::string cabling_map(const std::vector<CablingEntry>& entries) {
  constexpr std::uint32_t size = 57600;
  std::vector<std::uint32_t> arrays(std::size_t{6} * size, 9999);
  std::string bad(size, 0), not_to_unpack(size, 0);
  for (const CablingEntry& entry : entries) {
    const std::size_t index = 384 * (entry[0] - 1200) + 8 * (entry[1] - 1) + entry[2];
    for (std::size_t k = 0; k < 6; ++k) arrays[k * size + index] = entry[k];
    bad[index] = entry[6] == 1 ? 1 : 0;
    not_to_unpack[index] = entry[6] == 2 ? 1 : 0;
  }
  return std::string(reinterpret_cast<const char*>(arrays.data()), 4 * arrays.size()) + bad +
         bytes_of(139U * 384, std::array<char, 124>{}, size) + not_to_unpack;
}

/// module, col, half, gain byte and pedestal byte.
using GainEntry = std::array<std::uint32_t, 5>;

/// The ranges past the last module are left as rubbish.
inline std::string gain_file(std::uint32_t modules, const std::vector<GainEntry>& entries,
                             float gain_step, float pedestal_step) {
  constexpr std::uint32_t each = 1664;
  std::string bytes(8, 0);
  for (std::uint32_t k = 0; k < 2000; ++k)
    bytes += k < modules ? bytes_of(k * each, (k + 1) * each, 416) : bytes_of(77U, 3U, -5);
  std::string gains(std::size_t{modules} * each, 0);
  for (const auto& [module, col, half, gain, pedestal] : entries) {
    gains[module * each + 4 * col + 2 * half] = static_cast<char>(gain);
    gains[module * each + 4 * col + 2 * half + 1] = static_cast<char>(pedestal);
  }
  return bytes +
         bytes_of(0.F, 255.F, 0.F, 10.F, pedestal_step, gain_step, 80U, 253U, 255U, 254U,
                  modules * each) +
         gains;
}

struct ModuleEntry {
  std::uint32_t det_id;
  std::array<float, 4> lorentz;
  std::array<float, 6> sigmas;
  std::array<float, 12> frame;
};

inline std::string cpe_fast(const std::vector<ModuleEntry>& entries) {
  std::string bytes =
      bytes_of(0.0285F, 0.029F, 0.01F, 0.015F, static_cast<std::uint32_t>(entries.size()));
  std::uint16_t index = 0;
  for (const auto& [det_id, lorentz, sigmas, frame] : entries) {
    const bool is_barrel = (det_id >> 25 & 7) == 1;
    const auto layer = static_cast<std::uint16_t>(det_id >> (is_barrel ? 20 : 18) & 0xf);
    bytes += bytes_of(is_barrel, frame[2] > 0, layer, index, std::uint16_t{0}, det_id, lorentz,
                      std::array<float, 3>{}, sigmas, frame);
    ++index;
  }
  return bytes + std::string(100, 'x');
}

}  // namespace isokern::test
