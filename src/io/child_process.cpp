#include "io/child_process.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <spawn.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <system_error>

#include "inlace/error.hpp"

namespace inlace::io {

ChildProcess::ChildProcess(std::vector<std::string> arguments) {
  const auto refuse = [&](int error) {
    throw InputError(fmt::format("cannot start {}, which is part of inlace: {}", arguments.front(),
                                 std::generic_category().message(error)));
  };
  std::vector<char*> words(arguments.size() + 1);
  for (std::size_t k = 0; k < arguments.size(); ++k) words[k] = arguments[k].data();
  std::array<int, 2> ends{};
  if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) != 0) refuse(errno);

  posix_spawn_file_actions_t files;
  posix_spawn_file_actions_init(&files);
  posix_spawn_file_actions_adddup2(&files, ends[1], STDIN_FILENO);
  for (const int output : {STDOUT_FILENO, STDERR_FILENO}) {
    posix_spawn_file_actions_addopen(&files, output, "/dev/null", O_WRONLY, 0);
  }
  // In a group of its own, it leaves Ctrl-C to the caller.
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETPGROUP);
  const int error = posix_spawn(&id_, words[0], &files, &attributes, words.data(), environ);
  posix_spawnattr_destroy(&attributes);
  posix_spawn_file_actions_destroy(&files);

  close(ends[1]);
  socket_ = ends[0];
  if (error == 0) return;
  close(socket_);
  refuse(error);
}

ChildProcess::~ChildProcess() {
  // Closing alone would go unnoticed while a forked process has the socket too.
  shutdown(socket_, SHUT_RDWR);
  close(socket_);
  while (waitpid(id_, nullptr, 0) < 0 && errno == EINTR) {
  }
}

}  // namespace inlace::io
