#include <fmt/core.h>

#include "frames.hpp"

namespace bench {

// The types are outside the unnamed namespace, where the compiler would know every override.

constexpr unsigned kinds = 8;
constexpr ebb::Vec3 trail_offset{0, -1, 0};

/// What a kind of shot does in a frame. Each has code and a size of its own.
template <unsigned kind>
struct Flight {
    ebb::Vec3 velocity;
    int own_frames = 0;
    std::array<float, 1 + kind> tuning{};

    ebb::Vec3 step(float seconds) {
        if constexpr (kind % 2 == 1) velocity.y -= kind * seconds;
        return velocity * (seconds * (1 + kind));
    }
    bool ends() { return --own_frames == 0; }
};

template <unsigned kind>
struct MixedShot final : ebb::Entity {
    using Data = const Order*;
    Flight<kind> flight;

    void on_show(const ebb::SpawnContext& /*context*/, Data order) { flight = {order->velocity, order->own_frames}; }
    void on_update(const ebb::Tick& tick) override {
        translate(flight.step(tick.seconds));
        if (flight.ends()) hide();
    }
};

struct Trail final : ebb::Entity {};

template <bool ordered>
class MixedEbbGame {
public:
    MixedEbbGame() {
        ebb::Profile roomy = ebb::profiles::bullet();
        roomy.soft_capacity = roomy.hard_capacity = 4096;
        stage_.entities
            .add_group("shots", roomy, ebb::unlimited, ordered ? ebb::GroupOrder::showing : ebb::GroupOrder::memory)
            .value();
        open(std::make_integer_sequence<unsigned, kinds>());
        trails_ = stage_.entities.spawner<Trail>("shots", asset(kinds));
    }

    void show(const Order& order) {
        const ebb::EntityHandle shot = show(order, std::make_integer_sequence<unsigned, kinds>());
        stage_.entities.hide_after(shot, order.frames * frame_time).value();
        if (order.child) trails_.show({.position = trail_offset, .parent = shot, .scope = level_}).value();
    }
    void tick() { stage_.host.tick(frame_time); }
    Picture draw(Picture picture) {
        stage_.entities.for_each([&](const ebb::Entity& entity) { picture.add<ordered>(entity.world_transform()); });
        return picture;
    }

private:
    template <unsigned... kind>
    static std::tuple<ebb::Spawner<MixedShot<kind>>...> spawners_for(std::integer_sequence<unsigned, kind...>);

    static std::string asset(unsigned kind) { return fmt::format("{}.png", kind); }
    static std::vector<std::string> assets() {
        std::vector<std::string> names;
        for (unsigned kind = 0; kind <= kinds; ++kind) names.push_back(asset(kind));
        return names;
    }

    template <unsigned... kind>
    void open(std::integer_sequence<unsigned, kind...> /*kinds*/) {
        shots_ = {stage_.entities.spawner<MixedShot<kind>>("shots", asset(kind))...};
    }
    template <unsigned... kind>
    ebb::EntityHandle show(const Order& order, std::integer_sequence<unsigned, kind...> /*kinds*/) {
        const ebb::ShowOptions options{.position = order.position, .scope = level_};
        ebb::EntityHandle shot;
        static_cast<void>(
            ((order.type == kind && (shot = std::get<kind>(shots_).show(options, &order).value())) || ...));
        return shot;
    }

    Stage stage_{assets()};
    ebb::Scope level_ = stage_.resources.open_scope("level");
    decltype(spawners_for(std::make_integer_sequence<unsigned, kinds>())) shots_;
    ebb::Spawner<Trail> trails_;
};

/// An object of a game with no pool. By itself it is a trail.
struct Unpooled {
    virtual ~Unpooled() = default;
    /// False if it ends itself.
    virtual bool update(float /*seconds*/) { return true; }

    ebb::Transform local;
    const Unpooled* parent = nullptr;
    int frames = 0;
};

template <unsigned kind>
struct UnpooledShot final : Unpooled {
    explicit UnpooledShot(const Order& order) : flight{order.velocity, order.own_frames} {}

    bool update(float seconds) override {
        local.position += flight.step(seconds);
        return !flight.ends();
    }

    Flight<kind> flight;
};

template <bool ordered>
class UniquePtrGame {
public:
    void show(const Order& order) {
        Unpooled& shot = *objects_.emplace_back(make(order, std::make_integer_sequence<unsigned, kinds>()));
        shot.local.position = order.position;
        shot.frames = order.frames;
        if (!order.child) return;
        Unpooled& trail = *objects_.emplace_back(std::make_unique<Unpooled>());
        trail.local.position = trail_offset;
        trail.parent = &shot;
        // It knows when its parent will end, which saves it a search.
        trail.frames = order.own_frames != 0 ? order.own_frames : order.frames;
    }
    void tick() {
        const auto ends = [](const std::unique_ptr<Unpooled>& each) {
            return !each->update(frame_seconds) || --each->frames == 0;
        };
        if constexpr (ordered) {
            std::erase_if(objects_, ends);
        } else {
            for (auto each = objects_.end(); each != objects_.begin();) {
                if (!ends(*--each)) continue;
                each->swap(objects_.back());
                objects_.pop_back();
            }
        }
    }
    Picture draw(Picture picture) {
        for (const auto& each : objects_) {
            if (each->parent != nullptr) {
                picture.add<ordered>(each->parent->local * each->local);
            } else {
                picture.add<ordered>(each->local);
            }
        }
        return picture;
    }

private:
    template <unsigned... kind>
    static std::unique_ptr<Unpooled> make(const Order& order, std::integer_sequence<unsigned, kind...> /*kinds*/) {
        std::unique_ptr<Unpooled> made;
        static_cast<void>(((order.type == kind && (made = std::make_unique<UnpooledShot<kind>>(order))) || ...));
        return made;
    }

    std::vector<std::unique_ptr<Unpooled>> objects_;
};

void add_mixed_frame_cases() {
    add_frames<MixedEbbGame<false>>("frame_mixed", "ebb", 200);
    add_frames<UniquePtrGame<false>>("frame_mixed", "unique_ptr", 200);
    add_frames<MixedEbbGame<true>>("frame_ordered", "ebb", 200);
    add_frames<UniquePtrGame<true>>("frame_ordered", "unique_ptr", 200);
}

}  // namespace bench
