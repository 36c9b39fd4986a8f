#include "core/loading.hpp"

#include "core/load_failure.hpp"

namespace ebb::detail {

void Loading::fail(LoadTask& task, const Error& cause, bool complete, std::span<const Sighting> reads) noexcept {
    if (task.stage == LoadTask::Stage::ended) return;
    const auto note = [this](const Sighting& file) {
        if (failed.files.size() >= FailedFiles::most) failed.files.erase(failed.files.begin());
        failed.files.insert_or_assign(file.file.id(), file);
    };
    if (failed.noting && !task.replaces) {
        if_memory_allows([&] {
            if (task.outdated) failed.changed.push_back(task.label());
            note(sighting_of(task));
            for (const Sighting& file : reads) note(file);
        });
    }
    graph.fail(task, cause, complete, reads);
}

}  // namespace ebb::detail
