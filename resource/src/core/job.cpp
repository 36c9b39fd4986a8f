#include "core/job.hpp"

#include <ebb/detail/finally.hpp>

#include <fmt/core.h>

namespace ebb::detail {
namespace {

constinit thread_local Job* innermost_decode = nullptr;

/// Runs `work`, and gives the error that stands for its exception.
template <class Work>
std::optional<Error> without_throwing([[maybe_unused]] ErrorCode code, [[maybe_unused]] std::string_view doing,
                                      Work work) noexcept {
#if __cpp_exceptions
    const auto threw = [code, doing](std::string_view what) {
        Error error = Error::literal(code, "loading it threw an exception");
        if_memory_allows([&] { error = Error(code, fmt::format("{} threw{}", doing, what)); });
        return error;
    };
    try {
        work();
    } catch (const std::bad_alloc&) {
        return memory_error();
    } catch (const std::exception& exception) {
        std::string what;
        if_memory_allows([&] { what = fmt::format(": {}", exception.what()); });
        return threw(what);
    } catch (...) {
        return threw(" an exception");
    }
#else
    work();
#endif
    return std::nullopt;
}

void decode(Job& job, Bytes bytes) {
    Job* const outer = std::exchange(innermost_decode, &job);
    const Finally restore([outer] { innermost_decode = outer; });
    job.decoded = job.loader->decode({job.path, std::move(bytes)});
}

void read(Job& job) {
    Result<Bytes> bytes = job.bundle->read(job.info());
    for (std::uint32_t left = job.retries; left != 0 && !bytes && bytes.error().code() == ErrorCode::io; --left) {
        bytes = job.bundle->read(job.info());
    }
    if (!bytes) {
        job.decoded = bytes.error();
    } else if (job.loader->decodes_anywhere()) {
        decode(job, std::move(*bytes));
    } else {
        job.bytes = std::move(*bytes);
    }
}

}  // namespace

Job* decoding_here() noexcept { return innermost_decode; }

void Job::run() noexcept {
    if (kind != Kind::look_up) {
        if (auto error = without_throwing(ErrorCode::failed, "reading it", [this] { read(*this); }))
            decoded = std::move(*error);
    } else if (auto error = without_throwing(ErrorCode::io, "its mount", [this] { lookup.ask(true); })) {
        lookup.home = std::exchange(lookup.next, nullptr);
        lookup.found = std::move(*error);
    }
}

void Job::decode_here() noexcept {
    if (auto error = without_throwing(ErrorCode::failed, "reading it", [this] { decode(*this, std::move(*bytes)); })) {
        decoded = std::move(*error);
    }
    bytes.reset();
}

void Job::forget_read() noexcept {
    bytes.reset();
    decoded.reset();
    added.clear();
}

}  // namespace ebb::detail
