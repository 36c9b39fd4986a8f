#include "fuzz.hpp"

#include <ebb/detail/text.hpp>
#include <ebb/diagnostics.hpp>
#include <ebb/entity_manager.hpp>
#include <ebb/memory_mount.hpp>
#include <ebb/profile_file.hpp>

namespace ebb::fuzz {
namespace {

struct Spark final : Entity {};

void check_message(std::string_view message) {
    require(detail::is_utf8(message), "an error is UTF-8");
    for (std::size_t end = 0; end != std::string_view::npos; message.remove_prefix(end + 1)) {
        require(message.starts_with("p.toml:"), "each line of an error names the file");
        end = message.find('\n');
    }
}

void run_with(PoolConfig config) {
    const DiagnosticsHandler previous = set_diagnostics_handler([](const Diagnostic&) {});
    {
        Host host;
        MemoryMount content;
        content.add("fx/a.png", {}).value();
        host.add<ResourceManager>(ResourceOptions{.workers = 0}).mount(std::make_unique<MemoryMount>(content)).value();
        auto& entities = host.add<EntityManager>();
        entities.add_group<Spark>("effects").value();
        require(entities.configure(std::move(config)).has_value(), "what the reader accepts can be applied");
        const auto sparks = entities.spawner<Spark>("effects", "fx/a.png");
        require(sparks.profile().min_retained <= sparks.profile().hard_capacity, "capacities stay in order");
        for (int tick = 0; tick < 4; ++tick) {
            static_cast<void>(sparks.show());
            host.tick(std::chrono::seconds(1));
        }
    }
    set_diagnostics_handler(previous);
}

void fuzz_profiles(std::string_view input) {
    Result<PoolConfig> config = parse_pool_config(input, "p.toml");
    config ? run_with(std::move(*config)) : check_message(config.error().message());
}

const Target profile_file("profiles", fuzz_profiles);

}  // namespace
}  // namespace ebb::fuzz
