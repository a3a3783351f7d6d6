// Files that must not load, and what is said of them.

#include "checks.h"

namespace ndloom::io {
namespace {

constexpr std::int64_t kHuge = std::int64_t{1} << 40;

std::string flipped(std::string file, std::string_view part) {
  file[file.find(part)] ^= 1;
  return file;
}

std::string strided(std::int64_t offset, const std::vector<std::int64_t>& shape,
                    const std::vector<std::int64_t>& strides) {
  return pytorch_zip_file(pickled_tensor(pickled_storage("Float", "0", 2), offset, shape, strides),
                          {{"0", f32({1, 2})}});
}

TEST(Rejection, ImpostorsAreNamed) {
  EXPECT_TRUE(rejects("", Cause::Unrecognized, "empty"));
  EXPECT_TRUE(rejects("version https://git-lfs.github.com/spec/v1\noid sha256:0\nsize 9\n",
                      Cause::Unrecognized, "Git LFS pointer"));
  EXPECT_TRUE(rejects("\n\n\n<!DOCTYPE html>\n<html>", Cause::Unrecognized, "HTML page"));
  EXPECT_TRUE(rejects("<?xml version='1.0'?><Error/>", Cause::Unrecognized, "XML"));
  EXPECT_TRUE(rejects("\x1f\x8b\x08 and so on", Cause::Unrecognized, "gzip"));
  EXPECT_TRUE(rejects("some plain text", Cause::Unrecognized, "'some plain text'"));
  EXPECT_TRUE(rejects(zip_file({{"notes.txt", ""}}), Cause::Unrecognized, "'notes.txt'"));
  EXPECT_TRUE(rejects(zip_file({{"m/data.pkl", "N."}, {"m/constants.pkl", "N."}}),
                      Cause::Unsupported, "TorchScript"));
}

TEST(Rejection, AFileCutAnywhereIsCalledTruncated) {
  for (const auto& [parser, bytes] : all()) {
    // A tar's signature is in its first block, and MindSpore's entries need nothing after them.
    for (std::size_t length = parser == "pytorch_tar" ? 512 : 1; length < bytes.size(); ++length) {
      if (parser == "mindspore" && (bytes[length] == '\n' || bytes[length] == 'c')) continue;
      ASSERT_TRUE(rejects(bytes.substr(0, length), Cause::Truncated, "truncated"))
          << parser << " cut at " << length;
    }
  }
}

TEST(Rejection, AMissingSliceIsTruncation) {
  EXPECT_TRUE(rejects(mindspore_entry("w", "\2", "Float32", f32({1})), Cause::Truncated, "'w'"));
}

TEST(Rejection, DamageAnywhereIsAFormatErrorOrHarmlessToMemory) {
  for (const auto& [parser, bytes] : all()) {
    int rejected = 0;
    for (std::size_t at = 0; at < bytes.size(); ++at) {
      std::string damaged = bytes;
      damaged[at] ^= 0x81;
      try {
        loaded(damaged, {.verify_checksums = false,
                         .limits = {.allowance = 1 << 20},
                         .warn = [](const std::string&) {}});
      } catch (const FormatError&) {
        ++rejected;
      }
    }
    EXPECT_GT(rejected, 0) << parser;
  }
}

TEST(Rejection, ChecksumsCatchAChangedElement) {
  const Value value = dict({{"w", tensor({1.25F})}});
  for (const Format format : {Format::PyTorch, Format::Npz, Format::MindSpore}) {
    const std::string file =
        flipped(saved(value, {.format = format, .checksum = true}), f32({1.25F}));
    EXPECT_TRUE(rejects(file, Cause::Corrupt, "checksum"));
    EXPECT_NE(floats(loaded(file, {.verify_checksums = false})["w"]), Floats{1.25F});
  }
}

TEST(Rejection, NamesThatAreNotAllowedAreRefusedHoweverTheyAreReached) {
  const auto refuses = [](std::string_view bytes, std::string_view words) {
    const auto none = [](const std::string& /*name*/) { return false; };
    return fails(Cause::Refused, words, [&] { loaded(bytes, {.allow_name = none}); });
  };
  for (const char* pickle : {"cshop\nCart\n(tR",
                             "\x8c\x04shop\x8c\x04"
                             "Cart\x93",
                             "(ishop\nCart\n", "cshop\nCart\n0N"}) {
    EXPECT_TRUE(refuses(pytorch_zip_file(pickle, {}), "'shop.Cart'"));
  }
  EXPECT_TRUE(refuses("c__builtin__\ngetattr\n.", "'__builtin__.getattr'"));
  EXPECT_TRUE(refuses("ctorch\nload\n.", "'torch.load'"));
  EXPECT_TRUE(rejects(pytorch_zip_file(pickled_tensor("cshop\nStorage\n)R", 0, {}, {}), {}),
                      Cause::Refused, "'shop.Storage'"));
  EXPECT_TRUE(rejects(npy_file("'|O'", "(1,)", "N."), Cause::Refused, "pickled"));
  EXPECT_TRUE(rejects("ctorch\nQInt8Storage\n.", Cause::Unsupported, "quantised"));
}

TEST(Rejection, ViewsMustLieWithinTheirStorage) {
  EXPECT_EQ(floats(loaded(strided(1, {1, 2}, {INT64_MAX, 0}))), (Floats{2, 2}));
  EXPECT_TRUE(rejects(strided(1, {2}, {1}), Cause::Corrupt, "outside"));
  EXPECT_TRUE(rejects(strided(-1, {2}, {1}), Cause::Corrupt, "outside"));
  EXPECT_TRUE(rejects(strided(0, {5}, {std::int64_t{1} << 62}), Cause::Corrupt, "outside"));
  EXPECT_TRUE(rejects(strided(1, {2}, {-1}), Cause::Corrupt, "strides"));
  EXPECT_TRUE(rejects(strided(0, {2}, {}), Cause::Corrupt, "strides"));
  EXPECT_TRUE(rejects(strided(0, {kHuge, kHuge}, {0, 0}), Cause::Corrupt, "more elements"));
}

TEST(Rejection, SafetensorsMustCoverItsDataExactly) {
  const std::string first = R"({"a":{"dtype":"U8","shape":[2],"data_offsets":[0,2]})";
  const auto second = [&](const std::string& name, const std::string& offsets) {
    return safetensors_file(
        first + ",\"" + name + R"(":{"dtype":"U8","shape":[1],"data_offsets":)" + offsets + "}}",
        "abc");
  };
  EXPECT_EQ(floats(loaded(second("b", "[2,3]"))["b"]), Floats{'c'});
  EXPECT_TRUE(rejects(second("b", "[1,2]"), Cause::Corrupt, "starts at byte 1"));
  EXPECT_TRUE(rejects(second("b", "[2,4]"), Cause::Corrupt, "needs 1 bytes"));
  EXPECT_TRUE(rejects(second("a", "[2,3]"), Cause::Corrupt, "twice"));
  EXPECT_TRUE(rejects(safetensors_file(first + "}", "abc"), Cause::Corrupt, "follow"));
  EXPECT_TRUE(rejects(safetensors_file(first, "ab"), Cause::Corrupt, "JSON"));
}

TEST(Rejection, SparseIndicesAreChecked) {
  std::string file = sparse_mxnet();
  file.replace(file.find(f32({1, 0, 2})) + 12, 8, i64({-1}));
  EXPECT_TRUE(rejects(file, Cause::Corrupt, "index -1"));
  file = sparse_mxnet();
  file.replace(file.find(i64({0, 0, 2, 0, 2})), 24, i64({0, 3, 2}));
  EXPECT_TRUE(rejects(file, Cause::Corrupt, "pointers"));
}

TEST(Limits, DeclaredSizesTakeNoMemory) {
  std::string sparse = sparse_mxnet();
  sparse.replace(sparse.find(i64({2, 3})), 8, i64({kHuge}));
  const std::size_t allocations = memory_stats().allocations;
  EXPECT_TRUE(
      rejects(npy_file("'<f4'", "(1000000000000,)", ""), Cause::Truncated, "4000000000000"));
  EXPECT_TRUE(rejects(i64({0x112, 0, kHuge}), Cause::Truncated, "truncated"));
  EXPECT_TRUE(rejects(i64({1 << 30}) + "{}", Cause::TooLarge, "100000000"));
  EXPECT_TRUE(rejects("\x80\x04\x8e" + i64({kHuge}), Cause::Truncated, "truncated"));
  EXPECT_TRUE(rejects(sparse, Cause::TooLarge, "max_expansion"));
  EXPECT_EQ(memory_stats().allocations, allocations);
  MemoryReader reader(sparse);
  EXPECT_EQ(inspect(reader).entries[0].shape, (Shape{kHuge, 3}));
}

TEST(Limits, Expansion) {
  const std::string file =
      saved(list({zeros({1 << 20})}), {.format = Format::Npz, .compress = true});
  EXPECT_TRUE(rejects(file, Cause::TooLarge, "max_expansion", {.allowance = 0}));
  EXPECT_EQ(loaded(file)[0].tensor().size(), 1 << 20);
}

TEST(Limits, RepeatedReferences) {
  std::string doubling = "\x80\x02N";
  for (int level = 0; level < 100; ++level) doubling += "2\x86";
  EXPECT_TRUE(rejects(doubling + ".", Cause::TooLarge, "max_values"));
  EXPECT_TRUE(rejects("cshop\nCart\n)R" + doubling + "b.", Cause::TooLarge, "max_values"));
  EXPECT_TRUE(rejects("]p0\ncshop\nCart\n(g0\ntRp1\na0g1\n.", Cause::Unsupported, "its arguments"));
  EXPECT_TRUE(rejects("]2a.", Cause::Unsupported, "contains itself"));
}

TEST(Limits, Nesting) {
  const auto nested = [](std::size_t depth) {
    return "\x80\x02N" + std::string(depth, '\x85') + ".";
  };
  const Value deepest = loaded(nested(200));
  EXPECT_EQ(loaded(saved(deepest, {})).type_name(), "tuple");
  EXPECT_TRUE(fails(Cause::TooLarge, "nested", [&] { saved(list({deepest}), {}); }));
  std::string records = "cshop\nCart\np0\n";
  for (int level = 0; level < 100'000; ++level) records += "\x85p1\n0g0\ng1\nR";
  EXPECT_TRUE(rejects(records + ".", Cause::TooLarge, "max_depth"));
  EXPECT_TRUE(rejects(nested(201), Cause::TooLarge, "max_depth"));
  EXPECT_TRUE(rejects(nested(100'000), Cause::TooLarge, "max_depth"));
  EXPECT_TRUE(rejects(safetensors_file("{\"a\":" + std::string(100'000, '[')), Cause::TooLarge,
                      "max_depth"));
}

}  // namespace
}  // namespace ndloom::io
