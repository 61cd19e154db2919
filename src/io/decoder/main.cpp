// inlace-decoder LIBRARY FILE FORMAT answers requests for frames on its standard input, until that
// is closed.

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/sendfile.h>
#include <sys/time.h>
#include <unistd.h>

#include <algorithm>
#include <memory>
#include <string>
#include <string_view>
#include <type_traits>

#include "device/shared_library.hpp"
#include "io/decoder/protocol.hpp"

namespace inlace::io {
namespace {

using Fault = DecoderReply::Fault;

/// The C interface of chemfiles 0.10. A call that fails returns null or a status other than zero.
struct Chemfiles {
  backend::SharedLibrary library;
#define ENTRY(name, ...) \
  std::add_pointer_t<__VA_ARGS__> name = library.function<__VA_ARGS__>("chfl_" #name)
  ENTRY(last_error, const char*());
  ENTRY(free, void(const void*));
  ENTRY(trajectory_with_format, void*(const char*, char, const char*));
  ENTRY(trajectory_nsteps, int(void*, std::uint64_t*));
  ENTRY(trajectory_read_step, int(void*, std::uint64_t, void*));
  ENTRY(frame, void*());
  ENTRY(frame_positions, int(void*, double**, std::uint64_t*));
  ENTRY(cell_from_frame, void*(void*));
  ENTRY(cell_matrix, int(const void*, double*));
#undef ENTRY
};

void refuse(Fault fault, std::string_view message, std::uint64_t steps = 0) {
  DecoderReply reply{.fault = fault, .steps = steps};
  message.copy(reply.message.data(), reply.message.size() - 1);
  send_all(STDIN_FILENO, &reply);
}

/// A damaged count must not take the machine's memory or run for ever. An atom is a few bytes in a
/// file, and a few hundred in chemfiles.
void limit_work(std::uint64_t bytes) {
  rlimit memory{};
  getrlimit(RLIMIT_DATA, &memory);
  memory.rlim_cur = std::min<rlim_t>((64 << 20) + 256 * bytes, memory.rlim_max);
  setrlimit(RLIMIT_DATA, &memory);
  const itimerval processor_time{.it_value = {.tv_sec = 30}};
  setitimer(ITIMER_VIRTUAL, &processor_time, nullptr);
}

class Decoder {
 public:
  Decoder(const char* library, const char* path, const char* format)
      : api_{backend::SharedLibrary(library)}, file_(open(path, O_RDONLY)), format_(format) {}

  /// The file is opened for each frame, because what chemfiles has read stays in memory until then.
  void answer(const DecoderRequest& request) const {
    const bool is_part = request.bytes > 0;
    if (file_ < 0 || (is_part && !copy_part(request))) {
      return refuse(Fault::file, "it cannot be read");
    }
    const int source = is_part ? part_ : file_;
    limit_work(lseek(source, 0, SEEK_END));
    const std::string path = "/proc/self/fd/" + std::to_string(source);
    const Handle file(api_.trajectory_with_format(path.c_str(), 'r', format_), api_.free);
    DecoderReply reply;
    if (!file || api_.trajectory_nsteps(file.get(), &reply.steps) != 0) {
      return refuse(Fault::file, api_.last_error());
    }
    double* positions = nullptr;
    if (api_.trajectory_read_step(file.get(), request.step, frame_.get()) != 0 ||
        api_.frame_positions(frame_.get(), &positions, &reply.atoms) != 0 ||
        api_.cell_matrix(Handle(api_.cell_from_frame(frame_.get()), api_.free).get(),
                         reply.cell.data()) != 0) {
      return refuse(Fault::record, api_.last_error(), reply.steps);
    }
    send_all(STDIN_FILENO, &reply);
    send_all(STDIN_FILENO, positions, 3 * reply.atoms);
  }

 private:
  using Handle = std::unique_ptr<void, void (*)(const void*)>;

  bool copy_part(const DecoderRequest& request) const {
    auto offset = static_cast<off_t>(request.offset);
    const auto bytes = static_cast<ssize_t>(request.bytes);
    return lseek(part_, 0, SEEK_SET) == 0 && sendfile(part_, file_, &offset, bytes) == bytes &&
           ftruncate(part_, bytes) == 0;
  }

  Chemfiles api_;
  int file_;
  int part_ = memfd_create("frame", 0);
  const char* format_;
  Handle frame_{api_.frame(), api_.free};
};

}  // namespace
}  // namespace inlace::io

int main(int count, char** arguments) {
  using namespace inlace::io;
  if (count != 4) return 2;
  const rlimit no_core_file{};
  setrlimit(RLIMIT_CORE, &no_core_file);
  try {
    const Decoder decoder(arguments[1], arguments[2], arguments[3]);
    for (DecoderRequest request; receive_all(STDIN_FILENO, &request);) decoder.answer(request);
  } catch (const std::exception& error) {
    DecoderRequest first;
    receive_all(STDIN_FILENO, &first);
    refuse(Fault::library, error.what());
  }
}
