#pragma once

// Formats by their first bytes, and by the ends of names.

#include <span>
#include <string>
#include <string_view>

namespace isokern::io {

enum class Format { text, fits, hdf5, npy };

/// So many of a file's first bytes tell its format.
inline constexpr std::size_t signature_bytes = 512;

/// Throws an InputError that names the format, if it is a binary one that nothing here reads.
Format recognise(const std::string& path, std::string_view start);

/// Throws an InputError that names the format, unless `start` may be that of a table in text.
void require_plain_text(const std::string& path, std::string_view start);

/// Throws InvalidArgument if the extension of `path` promises a format other than `written`, which
/// are extensions too, the usual one first. One that names no known format promises nothing.
void require_fitting_name(const std::string& path, std::span<const std::string_view> written);

}  // namespace isokern::io
