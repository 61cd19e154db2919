#include "device/cuda/nvrtc.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <vector>

#include "device/failures.hpp"
#include "device/shared_library.hpp"

namespace inlace::backend::cuda {
namespace {

/// Products are fused in the graph instead; see ir/fuse.hpp.
constexpr std::array fixed_options{"--std=c++17", "--fmad=false"};

/// Longer source is straight-line code in pieces, which compile side by side.
constexpr std::size_t longest_serial_source = 512 << 10;
/// Full optimisation takes three times as long over such code, for a quarter less run time.
constexpr std::size_t longest_optimised_source = 1536 << 10;

void fail_in_nvrtc(const char* name, int status) {
  throw DeviceError(fmt::format("{} failed with NVRTC error {}", name, status));
}

std::vector<std::string> places_to_look() {
  if (const char* named = std::getenv("INLACE_NVRTC")) return {named};
  const char* home = std::getenv("CUDA_HOME");
  const std::string toolkit = fmt::format("{}/lib64/", home != nullptr ? home : "/usr/local/cuda");
  std::vector<std::string> places;
  // In a Python environment, NVIDIA's packages lie beside ours.
  const std::filesystem::path packages = own_library().parent_path().parent_path() / "nvidia";
  for (const auto& [name, package] :
       {std::pair("libnvrtc.so.13", "cu13"), std::pair("libnvrtc.so.12", "cuda_nvrtc")}) {
    places.push_back(packages / package / "lib" / name);
    places.emplace_back(name);
    places.push_back(toolkit + name);
  }
  return places;
}

/// NVRTC opens this library by its bare name, which fails when the folder is not on the search
/// path, as in pip and conda installs, unless it is loaded already.
void preload_builtins(const SharedLibrary& nvrtc, int major, int minor) {
  const auto path =
      nvrtc.path().replace_filename(fmt::format("libnvrtc-builtins.so.{}.{}", major, minor));
  if (std::filesystem::exists(path)) const SharedLibrary builtins(path);
}

}  // namespace

struct Nvrtc::Api {
  using Unit = void*;
  template <class... Parameters>
  using Call = Checked<int(Parameters...), fail_in_nvrtc>;

  struct Output {
    Call<Unit, std::size_t*> size;
    Call<Unit, char*> copy;

    std::string of(Unit unit) const {
      std::size_t bytes = 0;
      size(unit, &bytes);
      std::string output(bytes, '\0');
      copy(unit, output.data());
      return output;
    }
  };

  SharedLibrary library;
  Call<int*, int*> version{library, "nvrtcVersion"};
  Call<int*> count_architectures{library, "nvrtcGetNumSupportedArchs"};
  Call<int*> architectures{library, "nvrtcGetSupportedArchs"};
  Call<Unit*, const char*, const char*, int, const char**, const char**> create{
      library, "nvrtcCreateProgram"};
  Call<Unit*> destroy{library, "nvrtcDestroyProgram"};
  Call<Unit, int, const char**> compile{library, "nvrtcCompileProgram"};
  Output log{{library, "nvrtcGetProgramLogSize"}, {library, "nvrtcGetProgramLog"}};
  Output cubin{{library, "nvrtcGetCUBINSize"}, {library, "nvrtcGetCUBIN"}};
  Output ptx{{library, "nvrtcGetPTXSize"}, {library, "nvrtcGetPTX"}};
};

Nvrtc::Nvrtc(int architecture, int newest_major) {
  std::vector<std::string> absent;
  std::vector<std::string> unfit;
  for (const std::string& place : places_to_look()) {
    try {
      adopt(place, architecture, newest_major);
      return;
    } catch (const Absent& reason) {
      absent.emplace_back(reason.what());
    } catch (const Unavailable& reason) {
      if (std::ranges::count(unfit, reason.what()) == 0) unfit.emplace_back(reason.what());
    }
  }
  constexpr int oldest_for_13 = 75;
  const bool takes_13 = architecture >= oldest_for_13 && newest_major >= 13;
  throw Unavailable(fmt::format(
      "it needs {}NVRTC {}, from the CUDA toolkit or from PyPI's nvidia-cuda-nvrtc{}; INLACE_NVRTC "
      "names its file ({})",
      newest_major < 12 ? "a newer driver and " : "", takes_13 ? "12 or 13" : "12",
      takes_13 ? "" : "-cu12", fmt::join(unfit.empty() ? absent : unfit, "; ")));
}

void Nvrtc::adopt(const std::string& library, int architecture, int newest_major) {
  api_ = std::make_shared<const Api>(Api{SharedLibrary(library)});
  int major = 0;
  int minor = 0;
  api_->version(&major, &minor);
  if (major > newest_major)
    throw Unavailable(fmt::format("NVRTC {}.{} is newer than the driver", major, minor));

  int count = 0;
  api_->count_architectures(&count);
  std::vector<int> supported(count);
  api_->architectures(supported.data());
  std::erase_if(supported, [&](int each) { return each > architecture; });
  if (supported.empty())
    throw Unavailable(fmt::format("NVRTC {}.{} lacks sm_{}", major, minor, architecture));
  const int nearest = std::ranges::max(supported);

  preload_builtins(api_->library, major, minor);
  gives_machine_code_ = nearest == architecture;
  version_ = {major, minor};
  // Hopper's own matrix instructions need the suffix, which no other GPU can run.
  architecture_option_ = fmt::format("-arch={}_{}{}", gives_machine_code_ ? "sm" : "compute",
                                     nearest, architecture == 90 && gives_machine_code_ ? "a" : "");
  identity_ = fmt::format("NVRTC {}.{} {} {}", major, minor, architecture_option_,
                          fmt::join(fixed_options, " "));
}

std::string Nvrtc::compile(const std::string& source) const {
  Api::Unit unit = nullptr;
  api_->create(&unit, source.c_str(), "inlace.cu", 0, nullptr, nullptr);
  const std::unique_ptr<Api::Unit, int (*)(Api::Unit*)> owner(&unit, api_->destroy.unchecked);

  std::vector<const char*> options(fixed_options.begin(), fixed_options.end());
  options.push_back(architecture_option_.c_str());
  // Its cache would repeat ours, and it starts the driver.
  if (version_ >= std::pair(12, 9)) options.push_back("-no-cache");
  // Leaves out textures and the device runtime, whose declarations take a sixth of a small compile.
  if (version_ >= std::pair(12, 4)) options.push_back("--minimal");
  if (version_.first >= 13 && source.size() > longest_serial_source) {
    options.insert(options.end(), {"--split-compile=0", "--ptxas-options=--split-compile=0"});
    if (source.size() > longest_optimised_source) options.push_back("--Ofast-compile=min");
  }
  if (api_->compile.unchecked(unit, static_cast<int>(options.size()), options.data()) != 0) {
    throw_compile_failure("NVRTC", source, api_->log.of(unit));
  }
  return gives_machine_code_ ? api_->cubin.of(unit) : api_->ptx.of(unit);
}

}  // namespace inlace::backend::cuda
