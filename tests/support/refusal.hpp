#pragma once

#include <gmock/gmock.h>

#include <functional>
#include <string>
#include <utility>

#include "inlace/error.hpp"

namespace inlace {

/// Matches a call that throws InputError, with these words in its message.
inline auto refuses(const std::string& words) {
  return testing::ThrowsMessage<InputError>(testing::HasSubstr(words));
}

inline void expect_refusal(const std::function<void()>& call, const std::string& words) {
  EXPECT_THAT(call, refuses(words));
}

/// The message of the exception that `action` throws, or a text that matches no message.
template <class Exception = InputError, class Action>
std::string message_of(Action&& action) {
  try {
    std::forward<Action>(action)();
  } catch (const Exception& error) {
    return error.what();
  }
  return "(accepted)";
}

}  // namespace inlace
