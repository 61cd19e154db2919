#include <array>
#include <cstdio>
#include <exception>
#include <new>

#include "command_line/parser.hpp"
#include "inlace/error.hpp"
#include "mpi/world.hpp"

namespace inlace::cli {
namespace {

ExitStatus run(int argc, char** argv) {
  const std::array commands{devices_command(), map_command(),       reduce_command(),
                            pairs_command(),   integrate_command(), fit_command(),
                            gbis_command(),    binding_command(),   emit_command()};
  const Command* command = parse_command_line({argv + 1, argv + argc}, commands);
  const ExitStatus status = command != nullptr ? command->run() : ExitStatus::done;
  if (std::fflush(stdout) != 0) throw DeviceError("cannot write to standard output");
  return status;
}

int complain(const char* message, ExitStatus status) {
  std::fprintf(stderr, "inlace: %s\n", message);
  return static_cast<int>(status);
}

int run_on_all_ranks(int argc, char** argv) {
  try {
    join_world();
    return static_cast<int>(world().together([&] { return run(argc, argv); }));
  } catch (const InputError& error) {
    return complain(error.what(), ExitStatus::bad_input);
  } catch (const std::bad_alloc&) {
    return complain("the host is out of memory", ExitStatus::failure);
  } catch (const std::exception& error) {
    return complain(error.what(), ExitStatus::failure);
  } catch (...) {
    return complain("an unknown failure", ExitStatus::failure);
  }
}

}  // namespace
}  // namespace inlace::cli

int main(int argc, char** argv) {
  const int status = inlace::cli::run_on_all_ranks(argc, argv);
  inlace::cli::leave_world();
  return status;
}
