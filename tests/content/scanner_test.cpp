#include "content/folder.hpp"

namespace ebb::test {
namespace {

Result<AssetInfo> scan(const std::string& name, const std::string& text, const Names& others = {}) {
    const Folder folder{{name, text}};
    for (const std::string& other : others) folder.write(other, "");
    return folder.open()->find(name);
}

/// The dependencies, or the error as the only name.
Names references(const std::string& name, const std::string& text, const Names& others = {}) {
    const Result<AssetInfo> info = scan(name, text, others);
    return info ? info->dependencies : Names{outcome(info)};
}

std::string glb(const std::string& json, std::size_t claimed_size) {
    const auto word = [](std::size_t value) {
        std::string bytes;
        for (int shift = 0; shift < 32; shift += 8) bytes += static_cast<char>(value >> shift);
        return bytes;
    };
    return "glTF" + word(2) + word(20 + json.size()) + word(claimed_size) + "JSON" + json;
}

std::string utf16(std::u16string_view text, bool big) {
    std::string bytes;
    for (const char16_t unit : text) {
        bytes += static_cast<char>(big ? unit >> 8 : unit);
        bytes += static_cast<char>(big ? unit : unit >> 8);
    }
    return bytes;
}

std::string repeat(std::string_view text, int times) {
    std::string all;
    for (int i = 0; i < times; ++i) all += text;
    return all;
}

TEST(Gltf, TakesTheUrisOfBuffersAndImages) {
    EXPECT_EQ(references("m/a.GLTF", R"({"buffers":[{"uri":"a%20%C3%A9.bin"},{"uri":"DATA:,x"},{},{"uri":""},{"uri":7}],
        "images":[{"uri":" b 100%.png"},{"uri":"..\\t//c.png"},{"uri":"../t/./c.png","extras":{"uri":"no"}}],
        "extensions":{"x":{"images":[{"uri":"no"}]}},"nodes":[{"uri":"no"}]})"),
              (Names{"m/ b 100%.png", "m/a é.bin", "t/c.png"}));
}

TEST(Gltf, ReadsOnlyTheFirstChunkOfAGlb) {
    const std::string json = R"({"images":[{"uri":"a.png"}]})" + std::string(2, '\0');
    EXPECT_EQ(references("a.glb", glb(json, json.size()) + noise(100)), Names{"a.png"});
    EXPECT_THAT(outcome(scan("a.glb", glb(json, 0xFFFFFFFF))), HasSubstr("corrupt: a.glb: the GLB is cut short"));
    EXPECT_THAT(outcome(scan("a.glb", "glTF\2")), HasSubstr("header is cut short"));
}

TEST(TiledXml, TakesTilesetsImagesAndTemplatesButNoProperties) {
    EXPECT_EQ(references("a.tmx", R"(<?xml version="1.0"?><map><editorsettings><export target="no"/></editorsettings>
        <tileset source="a&amp;b%20.tsx"/><!-- <image source="no"/> --><group><imagelayer><image source="i.png"/>
        </imagelayer><objectgroup><object template="t.tx" source="no"><properties><property type="file" value="no"/>
        </properties></object><object template=""/></objectgroup></group></map>)"),
              (Names{"a&b%20.tsx", "i.png", "t.tx"}));
}

TEST(TiledJson, FollowsGroupsTilesAndTemplates) {
    EXPECT_EQ(references("a.json", R"({"image":"no","layers":[{"layers":[{"image":"x\/i.png","type":"imagelayer"},
        {"image":"no","objects":[{"template":"t.tj","properties":[{"type":"file","value":"no"}]}],"type":"objectgroup"}]}],
        "tilesets":[{"source":"s.tsj"},{"image":"e.png","tiles":[{"image":"f.png",
        "objectgroup":{"objects":[{"template":"u.tj"}]}}]}],"type":"map"})"),
              (Names{"e.png", "f.png", "s.tsj", "t.tj", "u.tj", "x/i.png"}));
    EXPECT_EQ(references("a.tsj", R"({"image":"a.png","tiles":[{"image":"b.png"}]})"), (Names{"a.png", "b.png"}));
    EXPECT_EQ(references("a.tj", R"({"object":{},"tileset":{"source":"a.tsj"},"type":"template"})"), Names{"a.tsj"});
}

TEST(TiledJson, LeavesOtherJsonAlone) {
    for (const std::string& text : Names{R"({"image":"a.png"})", R"({"image":"a.png","type":"card"})", "", "{oops",
                                         R"([{"type":"map"}])", repeat("{\"a\":", 100'000), noise(500)}) {
        EXPECT_EQ(references("a.json", text), Names{});
    }
    const Folder folder{{"huge.json", "{"}};
    fs::resize_file(folder / "huge.json", std::uint64_t{1} << 30);
    EXPECT_EQ(outcome(folder.open()->find("huge.json")), "ok");
}

TEST(TiledJson, ReportsATruncatedMap) {
    EXPECT_THAT(outcome(scan("a.json", "{\"type\":\"map\",\n\"layers\":[")),
                HasSubstr("a.json: malformed JSON: parse error at line 2"));
}

TEST(TiledWorld, TakesNamedMapsAndMatchingNeighbours) {
    EXPECT_EQ(references("w/a.world",
                         R"({"maps":[{"fileName":"../m.tmx"}],"patterns":[{"regexp":"p(-?\\d+)_(\\d+)\\.tmx"}]})",
                         {"w/p-1_2.tmx", "w/px_2.tmx", "w/sub/p1_1.tmx", "p3_3.tmx"}),
              (Names{"m.tmx", "w/p-1_2.tmx"}));
    EXPECT_EQ(references("a.world", R"({"patterns":[{"regexp":".*"}]})", {"b"}), Names{"b"});
}

TEST(TiledWorld, RefusesBadAndExplosivePatterns) {
    EXPECT_THAT(outcome(scan("a.world", R"({"patterns":[{"regexp":"("}]})")),
                HasSubstr("corrupt: a.world: pattern \"(\""));
    EXPECT_THAT(outcome(scan("a.world", R"({"patterns":[{"regexp":"^(a|aa)+$"}]})", {repeat("a", 200) + "b"})),
                HasSubstr("limit_exceeded"));
}

TEST(Obj, SplitsLibrariesByWhatExists) {
    EXPECT_EQ(references("a.obj", "mtllib x.mtl y.mtl", {"x.mtl y.mtl"}), Names{"x.mtl y.mtl"});
    EXPECT_EQ(references("a.obj", " MTLLIB my x.MTL\tmy y.mtl \n"), (Names{"my x.MTL", "my y.mtl"}));
    EXPECT_EQ(references("a.obj", "mtllib x y\nmtllib p\\ q.mtl r.mtl"), (Names{"p q.mtl", "r.mtl", "x", "y"}));
    EXPECT_EQ(references("a.obj", "# C:\\art\\\nmtllib m\\x.mtl\\\r\ny.mtl\rmtllib\n#mtllib no"),
              (Names{"m/x.mtl", "y.mtl"}));
}

TEST(Mtl, DropsOptionsAroundTheName) {
    EXPECT_EQ(references("a.mtl",
                         "map_Kd -s 1 1 -o -.5 2e-1 +3 -clamp on a  b.png\nBUMP -mm 0 1 2 c.png -bm 0.5 -t 1\n"
                         "refl -type sphere d -s e.png\nnorm 1.png\nmap_aat on\nKd 1 1 1\ndisp -bm 1\ndecal .\\f.png"),
              (Names{"1.png", "2 c.png", "a  b.png", "d -s e.png", "f.png"}));
}

TEST(Scanning, ReadsEveryEncodingAlike) {
    const std::map<std::string, std::u16string> samples = {{"a.mtl", u"newmtl x\r\nmap_Kd é😀.png\r\n"},
                                                           {"a.obj", u"mtllib é😀.png"},
                                                           {"a.tsx", u"<image source='é😀.png'/>"},
                                                           {"a.gltf", uR"({"images":[{"uri":"é😀.png"}]})"},
                                                           {"a.json", uR"({"image":"é😀.png","type":"tileset"})"}};
    for (const auto& [name, text] : samples) {
        for (const std::string& saved : {utf16(text, false), utf16(text, true), utf16(u"\uFEFF" + text, false),
                                         utf16(u"\uFEFF" + text, true), "\xEF\xBB\xBF" + fs::path(text).string()}) {
            EXPECT_EQ(references(name, saved), Names{"é😀.png"}) << name;
        }
    }
    EXPECT_EQ(references("a.mtl", "map_Kd caf\xE9\x80.png"), Names{"café€.png"});
}

TEST(Scanning, KeepsCharactersThatStraddleAReadWhole) {
    for (std::size_t padding = 65'520; padding < 65'532; ++padding) {
        EXPECT_EQ(references("a.mtl", std::string(padding, '\n') + "bump \\\r\n😀.png"), Names{"😀.png"});
        EXPECT_EQ(references("a.mtl", utf16(std::u16string(padding, u'\n') + u"bump 😀.png", false)), Names{"😀.png"});
    }
}

TEST(Scanning, RefusesWhatIsTooDeepOrTooLarge) {
    EXPECT_THAT(outcome(scan("a.gltf", repeat("[", 100'000))), HasSubstr("limit_exceeded: a.gltf"));
    EXPECT_THAT(outcome(scan("a.tmx", repeat("<a b='/>'>", 100'000))), HasSubstr("limit_exceeded: a.tmx"));
    EXPECT_THAT(outcome(scan("a.mtl", "bump " + repeat("x", 100'000))), HasSubstr("limit_exceeded: a.mtl"));
    EXPECT_EQ(references("a.obj", "f" + repeat(" 1", 100'000) + "\nmtllib a.mtl"), Names{"a.mtl"});
    const Folder folder{{"a.tmx", "<"}, {"a.bin", ""}};
    fs::resize_file(folder / "a.tmx", std::uint64_t{1} << 30);
    fs::resize_file(folder / "a.bin", std::uint64_t{3} << 30);
    EXPECT_THAT(outcome(folder.open()->find("a.tmx")), HasSubstr("the limit is 256 MiB"));
    EXPECT_THAT(outcome(folder.open()->find("a.bin")), HasSubstr("the limit is 2048 MiB"));
}

TEST(Scanning, RefusesPathsThatLeaveTheFolder) {
    for (const char* path : {"../../x.png", "/x.png", "C:\\art\\x.png", "file:///x.png", "\\\\server\\x.png"}) {
        EXPECT_THAT(outcome(scan("d/a.tsx", referring_to({path}))), HasSubstr("leaves the content folder")) << path;
    }
}

TEST(Scanners, TakeTheUsersOwnByTheLongestExtension) {
    const Folder folder{{"d/a.Anim.json", "\xEF\xBB\xBF../b.png"}, {"a.tmx", "not XML"}, {"a.bad", ""}};
    ContentOptions options;
    options.scanners.add("anim.JSON",
                         [](ScanFile& file) -> Result<References> { return References{file.text().value()}; });
    options.scanners.add(".bad",
                         [](ScanFile&) -> Result<References> { return Error(ErrorCode::not_found, "no header"); });
    options.scanners.remove(".tmx");
    const auto mount = folder.open(options);
    EXPECT_EQ(mount->find("d/a.anim.json")->dependencies, Names{"b.png"});
    EXPECT_EQ(outcome(mount->find("a.tmx")), "ok");
    EXPECT_EQ(outcome(mount->find("a.bad")), "corrupt: a.bad: no header");
}

}  // namespace
}  // namespace ebb::test
