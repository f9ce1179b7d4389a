#pragma once

// Whether several inputs can share one header.

#include <span>
#include <string>

#include "input.hpp"

namespace isokern::event_files {

/// Gives the beams and weights of a banner, at `path`, to the inputs that name no beams. Throws
/// InputError if another contradicts it.
void adopt_banner(const Request& request, const std::string& path, const io::lhe::Header& banner,
                  std::span<Input> inputs);

/// LHEH5 states the number of particles for a process, and a shower merges jets by that. So where
/// inputs state different numbers under one id, the later ones get an id of their own.
void separate_multiplicities(const Request& request, std::span<Input> inputs);

/// The order of LHEH5's columns means nothing. So their ids take that of the first input.
void align_weight_ids(std::span<Input> inputs);

/// Throws InputError if two are files of one split, each of which has the whole cross section.
void require_addable(std::span<const Input> inputs);

/// From the inputs' openings: throws InputError if their beams or weights differ, or if their PDFs
/// do and `request` does not say how to combine them.
void require_one_header(const Request& request, std::span<const Input> inputs);

}  // namespace isokern::event_files
