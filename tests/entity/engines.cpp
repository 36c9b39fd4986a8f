#include <ebb/node_tree.hpp>

#include "entity/entity_fixture.hpp"

#ifdef EBB_HAS_ENTT
#include "entt_engine.hpp"
#endif

namespace ebb::test {
namespace {

template <class Real>
class Adapter final : public EngineUnderTest {
public:
    template <class... Arguments>
    explicit Adapter(Arguments... arguments) : real_(arguments...) {}

    Engine& engine() override { return real_; }
    bool active(NodeId node) override { return real_.active(node); }
    NodeId parent(NodeId node) override { return real_.parent(node); }
    void kill(NodeId node) override { real_.kill(node); }
    std::size_t size() override { return real_.size(); }

private:
    Real real_;
};

}  // namespace

#ifdef EBB_HAS_ENTT
std::vector<std::string> EngineUnderTest::names() { return {"NodeTree", "NodeTreeSharingFlags", "EnTT"}; }
#else
std::vector<std::string> EngineUnderTest::names() { return {"NodeTree", "NodeTreeSharingFlags"}; }
#endif

std::unique_ptr<EngineUnderTest> EngineUnderTest::make(const std::string& name) {
#ifdef EBB_HAS_ENTT
    if (name == "EnTT") return std::make_unique<Adapter<EnttEngine>>();
#endif
    return std::make_unique<Adapter<NodeTree>>(name != "NodeTree");
}

INSTANTIATE_TEST_SUITE_P(On, Entities, testing::ValuesIn(EngineUnderTest::names()),
                         [](const auto& test) { return test.param; });

}  // namespace ebb::test
