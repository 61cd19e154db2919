#pragma once

// What the library and its decoder say to each other, over a socket. The decoder is a program of
// its own because chemfiles trusts the files that it reads, and crashes on some that are damaged.

#include <sys/socket.h>

#include <array>
#include <cerrno>
#include <cstddef>
#include <cstdint>
#include <span>

namespace inlace::io {

/// One record of the file.
struct DecoderRequest {
  std::uint64_t step = 0;
  /// Unless `bytes` is zero, this part is read as if it were the whole file.
  std::uint64_t offset = 0;
  std::uint64_t bytes = 0;

  bool operator==(const DecoderRequest&) const = default;
};

/// Three doubles for each atom follow it.
struct DecoderReply {
  enum class Fault : std::uint64_t { none, library, file, record };
  Fault fault = Fault::none;
  std::uint64_t steps = 0;  ///< as the file announces them
  std::uint64_t atoms = 0;
  std::array<double, 9> cell{};  ///< a matrix whose columns are the edges
  std::array<char, 512> message{};
};

/// These two tell whether the other end was still there.
template <class T>
bool send_all(int socket, const T* values, std::size_t count = 1) {
  for (auto rest = std::as_bytes(std::span(values, count)); !rest.empty();) {
    const ssize_t sent = send(socket, rest.data(), rest.size(), MSG_NOSIGNAL);
    if (sent < 0 && errno != EINTR) return false;
    if (sent > 0) rest = rest.subspan(sent);
  }
  return true;
}

template <class T>
bool receive_all(int socket, T* values, std::size_t count = 1) {
  for (auto rest = std::as_writable_bytes(std::span(values, count)); !rest.empty();) {
    const ssize_t received = recv(socket, rest.data(), rest.size(), MSG_WAITALL);
    if (received == 0 || (received < 0 && errno != EINTR)) return false;
    if (received > 0) rest = rest.subspan(received);
  }
  return true;
}

}  // namespace inlace::io
