#include "core/watcher.hpp"

#include "core/placement.hpp"

namespace ebb::detail {
namespace {

Condition& add_condition(Links& links) {
    links.conditions.push_back(take_record<Condition>());
    return links.conditions.back();
}

bool has_left(Instance& instance, Range& range) {
    if (range.distance < 0) return false;
    const Vec3 position = instance.entity().world_transform().position;
    if (!instance.live()) return false;
    if (!range.origin && place_is_known(instance)) range.origin = position;
    const Vec3 away = position - range.origin.value_or(position);
    // A float's square may be no float.
    const auto square = [](double length) { return length * length; };
    // So written that a position which is not a number is out of range.
    return !(square(away.x) + square(away.y) + square(away.z) <= square(range.distance));
}

bool agrees(Instance& instance, Condition& condition) {
    // Out of its place while it runs, so that it may hide its entity. One that throws is dropped.
    std::function<bool(Entity&)> predicate = std::exchange(condition.predicate, nullptr);
    const bool due = predicate(instance.entity());
    if (instance.live()) condition.predicate = std::move(predicate);
    return due;
}

}  // namespace

Links& Watcher::watch(Instance& instance) {
    Links& links = links_of(instance);
    if (!std::exchange(links.watched, true)) watched_.push_back(links);
    return links;
}

void Watcher::watch_range(Instance& instance, const Range& range) {
    Links& links = watch(instance);
    if (links.range.distance < 0) {
        links.range = range;
        return;
    }
    // A game may ask for the same in every frame.
    for (Range* const known : {&links.range, links.conditions.empty() ? nullptr : &links.conditions.back().range}) {
        if (known == nullptr || known->distance < 0 || known->origin != range.origin) continue;
        known->distance = std::min(known->distance, range.distance);
        return;
    }
    add_condition(links).range = range;
}

void Watcher::watch_predicate(Instance& instance, std::function<bool(Entity&)> predicate) {
    add_condition(watch(instance)).predicate = std::move(predicate);
}

void Watcher::forget(Links& links) noexcept {
    links.signals = 0;
    links.range.distance = -1;
    if (std::exchange(links.watched, false)) unlink<Watched>(links);
}

void Watcher::drop_conditions(Links& links) noexcept {
    while (!links.conditions.empty()) {
        Condition& first = links.conditions.front();
        const std::function<bool(Entity&)> predicate = std::exchange(first.predicate, nullptr);
        links.conditions.pop_front();
        give_back_record(first);
    }
}

bool Watcher::is_due(Instance& instance) {
    Links& links = *instance.links();
    if (has_left(instance, links.range)) return true;
    if (!instance.live() || links.conditions.empty()) return false;
    // What a predicate adds waits for the next tick.
    const Condition* const last = &links.conditions.back();
    for (auto each = links.conditions.begin();; ++each) {
        if (each->predicate ? agrees(instance, *each) : has_left(instance, each->range)) return true;
        if (!instance.live() || &*each == last) return false;
    }
}

}  // namespace ebb::detail
