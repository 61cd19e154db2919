#pragma once

#include <sys/types.h>

#include <string>
#include <vector>

namespace inlace::io {

/// A program whose standard input is a socket to us, and which ends when that is closed. It shares
/// no memory with this process, so threads, MPI and a device's context may all be alive.
class ChildProcess {
 public:
  /// The first argument is the program's path. Throws InputError.
  explicit ChildProcess(std::vector<std::string> arguments);
  ~ChildProcess();
  ChildProcess(const ChildProcess&) = delete;
  ChildProcess& operator=(const ChildProcess&) = delete;

  int socket() const { return socket_; }

 private:
  int socket_ = -1;
  pid_t id_ = 0;
};

}  // namespace inlace::io
