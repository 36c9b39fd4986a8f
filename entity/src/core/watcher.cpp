#include "core/watcher.hpp"

namespace ebb::detail {

Links& Watcher::watch(Instance& instance) {
    Links& links = links_of(instance);
    if (!std::exchange(links.watched, true)) watched_.push_back(links);
    return links;
}

void Watcher::watch_distance(Instance& instance, float distance, std::optional<Vec3> origin) {
    Links& links = watch(instance);
    links.max_distance = distance;
    links.origin = origin;
}

std::function<bool(Entity&)> Watcher::watch_predicate(Instance& instance, std::function<bool(Entity&)> predicate) {
    watch(instance).predicate.swap(predicate);
    return predicate;
}

void Watcher::forget(Links& links) noexcept {
    links.signals = 0;
    links.max_distance = -1;
    if (std::exchange(links.watched, false)) unlink<Watched>(links);
}

bool Watcher::is_due(Instance& instance) {
    Links& links = *instance.links();
    if (links.max_distance >= 0) {
        const Vec3 position = instance.entity().world_transform().position;
        if (!links.origin) links.origin = position;
        const Vec3 away = position - *links.origin;
        // So written that a position which is not a number is out of range.
        if (!(dot(away, away) <= links.max_distance * links.max_distance)) return true;
    }
    if (!links.predicate) return false;
    // Out of its place while it runs, so that it may hide its entity or replace itself. One that throws is dropped.
    std::function<bool(Entity&)> predicate = std::exchange(links.predicate, nullptr);
    const bool due = predicate(instance.entity());
    if (instance.live() && !links.predicate) links.predicate = std::move(predicate);
    return due;
}

}  // namespace ebb::detail
