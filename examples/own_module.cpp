// A module of one's own: it adds the modules it needs, is updated by the host, and shuts down before they do.

#include <ebb/event_bus.hpp>
#include <ebb/host.hpp>
#include <ebb/object_pool_manager.hpp>

#include <cstdio>
#include <deque>

using namespace std::chrono_literals;

namespace {

struct Explosion {};

/// The target stands for a channel of a sound device.
struct Voice final : ebb::Object<int> {
    void on_release(ebb::ReleaseCause cause) override {
        std::printf("voice %d closed%s\n", target(), cause == ebb::ReleaseCause::expired ? ": idle too long" : "");
    }
};

class Audio final : public ebb::Module {
public:
    Audio(ebb::Host& host, ebb::Duration sound_length)
        : host_(host),
          sound_length_(sound_length),
          voices_(host.add<ebb::ObjectPoolManager>().create<Voice>("voices", {.expire_after = 5s}).value()),
          explosions_(host.add<ebb::EventBus>().subscribe<Explosion>([this](const Explosion&) { play(); })) {}

    void update(const ebb::Tick& /*tick*/) override {
        while (!playing_.empty() && playing_.front().end <= host_.real_time()) playing_.pop_front();
    }
    void shutdown() override {
        std::printf("audio stops %d sound\n", static_cast<int>(playing_.size()));
        playing_.clear();
    }

private:
    struct Sound {
        ebb::Lease<Voice> voice;
        ebb::Duration end;
    };

    void play() {
        ebb::Lease<Voice> voice = voices_.spawn();
        if (!voice) voice = voices_.add_spawned(Voice::wrap(++opened_)).value();
        std::printf("boom on voice %d\n", voice->target());
        playing_.push_back({std::move(voice), host_.real_time() + sound_length_});
    }

    ebb::Host& host_;
    ebb::Duration sound_length_;
    ebb::ObjectPool<Voice> voices_;
    ebb::Subscription explosions_;
    std::deque<Sound> playing_;
    int opened_ = 0;
};

}  // namespace

int main() {
    ebb::Host host;
    host.add<Audio>(1s);
    auto& events = host.add<ebb::EventBus>();

    events.send(Explosion{});
    events.send(Explosion{});
    host.tick(1s);
    events.send(Explosion{});
    host.tick(6s);
    events.send(Explosion{});
}
