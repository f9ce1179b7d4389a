#pragma once

// A job's options, from and to Python.

#include <isokern/runtime/options.hpp>

#include "binding.hpp"

namespace isokern::python {

template <class T>
inline constexpr const char* kind_of = std::is_integral_v<T> ? "a whole number" : "a number";
template <class T>
inline constexpr const char* kind_of<std::vector<T>> =
    std::is_integral_v<T> ? "whole numbers" : "numbers";

/// `job`, but for the options that `given` has and that are not None.
template <class Job>
Job options_from(const nb::dict& given, Job job = Job()) {
  job.each_option([&]<class T>(T& member, const runtime::Option& option) {
    const nb::handle value = PyDict_GetItemString(given.ptr(), option.name);
    if (!value || value.is_none()) return;
    if constexpr (runtime::Choice<T>) {
      runtime::choose(member, option, nb::str(value).c_str());
    } else if constexpr (std::is_same_v<T, bool>) {
      member = static_cast<bool>(nb::bool_(value));
    } else if (!nb::try_cast(value, member)) {
      throw nb::type_error((std::string(option.name) + " is " + nb::repr(value).c_str() +
                            ", expected " + kind_of<typename runtime::Held<T>::Type>)
                               .c_str());
    }
  });
  return job;
}

/// For each option by name: its default, its help, and the words that it takes.
template <class Job>
nb::dict describe_options() {
  nb::dict all;
  Job().each_option([&]<class T>(const T& member, const runtime::Option& option) {
    nb::object usual = nb::none();
    nb::list words;
    if constexpr (runtime::Choice<T>) {
      const std::string_view word = runtime::chosen_word(member, option);
      if (!word.empty()) usual = nb::cast(word);
      for (const auto& choice : runtime::offered<typename runtime::Held<T>::Type>(option)) {
        words.append(choice.first);
      }
    } else {
      usual = nb::cast(member);
    }
    all[option.name] = nb::make_tuple(usual, option.help, words);
  });
  return all;
}

}  // namespace isokern::python
