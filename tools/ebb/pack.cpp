#include "commands.hpp"
#include "console.hpp"

#include <fmt/core.h>

namespace ebb::command {

int run_pack(const Arguments& arguments) {
    const Result<PackSummary> packed = pack(arguments.folder, arguments.output, pack_options(arguments.allow_missing));
    clear_progress();
    if (!packed) {
        const std::size_t problems = print_lines("error", packed.error().message());
        if (packed.error().code() == ErrorCode::invalid_argument) return exit_bad_usage;
        print_lines("ebb", count_of(problems, "problem") + "; nothing was packed");
        return exit_bad_content;
    }
    fmt::print("{}: {} in {}, {} bytes from {}\n", arguments.output, count_of(packed->assets, "asset"),
               count_of(packed->bundles, "bundle"), packed->bundle_bytes, packed->content_bytes);
    return exit_success;
}

}  // namespace ebb::command
