#ifdef EBB_INSPECTOR

#include <ebb/inspector.hpp>

#include <imgui.h>
#include <imgui_internal.h>

#include "observe/game.hpp"

namespace ebb::test {
namespace {

/// Uses the window with a mouse, and reads it through ImGui's log of the text that it draws.
class InspectorWindow : public testing::Test {
protected:
    InspectorWindow() {
        ImGui::CreateContext();
        ImGuiIO& io = ImGui::GetIO();
        io.IniFilename = nullptr;
        io.DisplaySize = {1280, 720};
        io.Fonts->Build();
        inspector.set_export_folder(folder.path());
        game.entities.add_group("enemies").value();
    }
    ~InspectorWindow() override { ImGui::DestroyContext(); }

    /// The text of one frame, after a few that let the layout settle.
    std::string look() {
        for (int i = 0; i < 3; ++i) {
            ImGui::NewFrame();
            ImGui::SetClipboardText("");
            ImGui::LogToClipboard(0);
            inspector.draw(&open);
            ImGui::LogFinish();
            ImGui::Render();
        }
        return ImGui::GetClipboardText();
    }

    std::string click(ImVec2 place) {
        ImGui::GetIO().MousePos = place;
        for (const bool down : {false, true, false}) {
            ImGui::GetIO().MouseDown[0] = down;
            look();
        }
        return look();
    }

    /// Presses a button or a tab, by the labels that lead to it.
    std::string press(std::initializer_list<const char*> path) {
        look();
        ImGui::ActivateItem(id_of(path));
        return look();
    }

    /// Row 0 is the header.
    std::string click_cell(std::initializer_list<const char*> table_path, int row, int column) {
        look();
        const ImGuiTable& table = *ImGui::TableFindByID(id_of(table_path));
        const float height = ImGui::GetTextLineHeight() + 2 * ImGui::GetStyle().CellPadding.y;
        return click(
            {table.Columns[column].WorkMinX + 8, table.OuterRect.Min.y + (static_cast<float>(row) + 0.5F) * height});
    }

    static ImGuiID id_of(std::initializer_list<const char*> path) {
        ImGuiID id = ImHashStr("Ebb inspector");
        for (const char* label : path) id = ImHashStr(label, 0, id);
        return id;
    }

    Game game;
    Folder folder;
    Inspector inspector{game.host};
    bool open = true;
};

TEST_F(InspectorWindow, SortsPoolsByTheClickedColumn) {
    game.burst(game.entities.spawner<Ship>("enemies"), 9);
    game.burst(game.entities.spawner<Drone>("enemies"), 2);
    const auto ships_first = [](const std::string& text) { return text.find("test::Ship") < text.find("test::Drone"); };
    EXPECT_TRUE(ships_first(look())) << look();
    EXPECT_FALSE(ships_first(click_cell({"tabs", "Pools", "pools"}, 0, 0)));
    EXPECT_TRUE(ships_first(click_cell({"tabs", "Pools", "pools"}, 0, 2)));
}

TEST_F(InspectorWindow, PlotsTheLastMinuteEvenIfItWasClosed) {
    const Spawner<Ship> ships = game.entities.spawner<Ship>("enemies");
    const auto record = [&](int seconds) {
        for (int i = 0; i < seconds; ++i) {
            game.run(1, 1s);
            inspector.sample();
        }
    };
    for (int i = 0; i < 7; ++i) ASSERT_TRUE(ships.show());
    open = false;
    record(100);
    EXPECT_THAT(look(), Not(HasSubstr("Pools")));
    game.entities.hide_all();
    record(10);
    open = true;
    EXPECT_THAT(look(), HasSubstr("idle 7"));
    for (const ImGuiWindow* window : ImGui::GetCurrentContext()->Windows) {
        if (std::string_view(window->Name).find("/plot") == std::string_view::npos) continue;
        click({window->Pos.x + 1, window->Rect().GetCenter().y});
    }
    EXPECT_THAT(look(), HasSubstr("60.0 s ago: 7 active, 0 idle"));
}

TEST_F(InspectorWindow, SaysWhyTheClickedAssetIsAlive) {
    game.burst(game.entities.spawner<Ship>("enemies", "ship.gltf"), 3);
    EXPECT_THAT(press({"tabs", "Assets"}), HasSubstr("Select an object."));
    EXPECT_THAT(click_cell({"tabs", "Assets", "assets"}, 1, 0),
                HasSubstr("asset hull.png <- asset ship.gltf <- 3 idle instances in \"enemies\""));
}

TEST_F(InspectorWindow, ShowsAnInstanceSelectedFromCodeWithItsAsset) {
    const EntityHandle ship = game.entities.spawner<Ship>("enemies", "ship.gltf").show_now().value();
    press({"tabs", "Loads"});
    inspector.select(game.entities.instance(ship));
    EXPECT_THAT(look(), testing::AllOf(HasSubstr("<- its entity"), HasSubstr("asset ship.gltf <- 1 active instance")));
}

TEST_F(InspectorWindow, CollectsAndOutlivesWhatWasSelected) {
    const ObjectPool<Thing> pool = game.pools.create<Thing>("100%s ##pool").value();
    inspector.select(pool.add(Thing::wrap(1), {.name = "a##b %n"}).value());
    EXPECT_THAT(look(), HasSubstr(R"(object "a##b %n" in "100%s ##pool" <- nothing)"));
    EXPECT_THAT(press({"Collect"}), testing::AllOf(HasSubstr("Released 1 object"), HasSubstr("It has been released.")));
    EXPECT_EQ(pool.size(), 0U);
    inspector.sample();
    game.pools.destroy(pool).value();
    EXPECT_THAT(look(), Not(HasSubstr("##pool")));
    game.host.shutdown();
    EXPECT_THAT(look(), HasSubstr("There are no pools."));
}

TEST_F(InspectorWindow, ListsLoadsInFlightAndReferenceTypes) {
    game.resources.preload("map.tmx");
    EXPECT_THAT(press({"tabs", "Loads"}), testing::AllOf(HasSubstr("map.tmx"), HasSubstr("queued")));
    game.run(3);
    EXPECT_THAT(look(), HasSubstr("No loads are in flight."));
    EXPECT_THAT(press({"tabs", "References"}), HasSubstr("ResourceObject"));
}

TEST_F(InspectorWindow, ExportsWithoutOverwritingAndShowsAFailure) {
    folder.write("ebb-snapshot-1.csv", "mine");
    EXPECT_THAT(press({"Export"}), HasSubstr("Wrote ebb-snapshot-2.json"));
    EXPECT_EQ(read_text(folder / "ebb-snapshot-1.csv"), "mine");
    EXPECT_EQ(outcome(load_snapshot(folder / "ebb-snapshot-2.json")), "ok");
    EXPECT_EQ(read_text(folder / "ebb-snapshot-2.dot"), game.pools.retention_graph());
    inspector.set_export_folder(folder / "none");
    EXPECT_THAT(press({"Export"}), HasSubstr("cannot write it"));
}

}  // namespace
}  // namespace ebb::test

#endif
