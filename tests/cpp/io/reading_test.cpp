// Files that ndloom cannot write itself, spelled out byte by byte.

#include <complex>

#include "checks.h"

namespace ndloom::io {
namespace {

using namespace std::string_literals;

TEST(Reading, EveryVersionOfMXNetRecord) {
  const Value arrays = loaded(versions_mxnet());
  for (int version = 0; version < 4; ++version) {
    EXPECT_EQ(floats(arrays[version]), (Floats{1, 2}));
    EXPECT_EQ(arrays[version].as<SavedTensor>().location, "cuda:1");
  }
  EXPECT_EQ(arrays[4].tensor().shape(), Shape());
  EXPECT_EQ(floats(arrays[4]), Floats{5});
  EXPECT_TRUE(arrays[5].is_none() && arrays[6].is_none());
}

TEST(Reading, SparseTensorsBecomeDenseWithOneWarning) {
  for (const auto& [file, count] :
       {std::pair{sparse_mxnet(), 3U}, {sparse_npz(), 2U}, {sparse_pytorch(), 4U}}) {
    std::vector<std::string> warnings;
    const Dict tensors = flatten(
        loaded(file, {.warn = [&](const std::string& message) { warnings.push_back(message); }}));
    EXPECT_EQ(warnings, std::vector{"a sparse tensor was made dense"s});
    EXPECT_EQ(tensors.items.size(), count);
    for (const Item& item : tensors.items) {
      EXPECT_EQ(item.value.tensor().shape(), (Shape{2, 3}));
      EXPECT_EQ(floats(item.value), (Floats{0, 0, 0, 1, 0, 2}));
    }
  }
}

TEST(Reading, PyTorchTarWithAWindow) {
  const Value tensors = loaded(pytorch_tar());
  EXPECT_EQ(tensors[0].tensor().shape(), (Shape{2, 2}));
  EXPECT_EQ(tensors[1].as<SavedTensor>().location, "cuda:1");
  tensors[1].tensor().assign(tensors[1].tensor() * 10);
  EXPECT_EQ(floats(tensors[0]), (Floats{1, 2, 30, 40}));
}

TEST(Reading, PyTorchLegacyWithAWindowAndMoreBytesAfterIt) {
  const std::string window = pickled_storage("Float", "0", 4, "(V1\nI1\nI3\nt");
  const std::string file = pytorch_legacy_file(pickled_tensor(window, 1, {2}, {1}),
                                               {{"0", i64({4}) + f32({1, 2, 3, 4})}});
  const std::string longer = file + "more";
  MemoryReader reader(longer);
  const Contents contents = load_contents(reader);
  EXPECT_EQ(floats(contents.value), (Floats{3, 4}));
  EXPECT_EQ(contents.format, Format::PyTorchLegacy);
  EXPECT_EQ(contents.length, std::ssize(file));
}

TEST(Reading, BigEndianComplexNumbersThatAreLazilyConjugated) {
  const std::string pickle =
      pickled_tensor(pickled_storage("ComplexFloat", "0", 1), 0, {1}, {1}, "(Vconj\nI01\nd");
  const Value value = loaded(pytorch_zip_file(pickle, {{"0", "\x3f\x80\0\0\x40\0\0\0"s}}, true));
  EXPECT_EQ(value.tensor().item<std::complex<float>>(), std::complex(1.F, -2.F));
}

TEST(Reading, BigEndianPlainBytesAreSwappedAsTheirTensorsDType) {
  const std::string pickle = "ctorch._utils\n_rebuild_tensor_v3\n(" +
                             pickled_storage("Byte", "0", 4) +
                             "I1\n(I1\nt(I1\ntI00\nNctorch\nuint16\ntR";
  const Value value = loaded(pytorch_zip_file(pickle, {{"0", "\0\0\1\2"s}}, true));
  EXPECT_EQ(value.tensor().item<int>(), 0x102);
}

TEST(Reading, DeflatedPyTorchMembers) {
  const std::string pickle = pickled_tensor(pickled_storage("Float", "0", 2), 0, {2}, {1}) + ".";
  EXPECT_EQ(floats(loaded(zip_file({{"m/data.pkl", pickle}, {"m/data/0", f32({1, 2})}}, true))),
            (Floats{1, 2}));
}

TEST(Reading, PythonTwoLiterals) {
  const Value value = loaded(
      "ccollections\nOrderedDict\n(((S'a\\n'\nL-3L\nl(V\\u00e9\nS'\\xff'\nl"
      "(I01\nL-18446744073709551617L\nlltR.");
  EXPECT_EQ(value["a\n"].as<std::int64_t>(), -3);
  EXPECT_EQ(value["\u00e9"].as<Bytes>().data, "\xff");
  EXPECT_EQ(value.as<Dict>().items[2].value.as<BigInteger>().bytes, i64({-1}) + "\xfe");
}

TEST(Reading, UnknownClassesBecomeRecordsThatBothTreeFormatsHold) {
  const Value original = loaded(pytorch_objects());
  for (const Value& value : {original, loaded(saved(original, {})),
                             loaded(saved(original, {.format = Format::PyTorch}))}) {
    const Value& cart = value["cart"];
    EXPECT_EQ(cart.as<Dict>().kind, Dict::Kind::Record);
    EXPECT_EQ(cart["elements"][0].as<std::int64_t>(), 7);
    EXPECT_EQ(cart["entries"]["key"].as<std::int64_t>(), 8);
    EXPECT_EQ(floats(cart["state"]["weight"]), (Floats{1, 2}));
    EXPECT_EQ(cart["state"]["itself"]["form"].as<std::string>(), "reference");
    EXPECT_EQ(cart["state"]["itself"]["id"].as<std::int64_t>(), cart["id"].as<std::int64_t>());
    EXPECT_EQ(flatten(value).items[0].key.as<std::string>(), "cart/weight");
    std::vector<std::string> others;
    for (const Value& other : value["others"].as<Sequence>().items) {
      others.push_back(other["form"].as<std::string>() + " " + other["class"].as<std::string>());
    }
    EXPECT_EQ(others, (std::vector<std::string>{"name shop.Cart.Wheel", "instance shop.Cart",
                                                "instance shop.Old", "call shop.Cart",
                                                "call copyreg.__newobj_ex__", "call operator.call",
                                                "call numpy.dtype"}));
  }
  // Its argument refers to a record that is not there.
  EXPECT_TRUE(fails(Cause::Unsupported, "reference", [&] { saved(original["others"][5], {}); }));
}

TEST(Reading, MindSporeSlicesScalarsAndStrings) {
  const std::string elements = f32({1, 2, 3});
  const Value value = loaded(mindspore_entry("w", "\3", "Float32", elements.substr(0, 5)) +
                             mindspore_entry("w", "\3", "Float32", elements.substr(5)) +
                             mindspore_entry("old", "\0"s, "Float32", f32({4})) +
                             mindspore_entry("new", "", "Float32", f32({5})) +
                             mindspore_entry("text", "\0"s, "str", u32({'a', 0x1f600, 0})));
  EXPECT_EQ(floats(value["w"]), (Floats{1, 2, 3}));
  EXPECT_EQ(value["old"].tensor().shape(), Shape());
  EXPECT_EQ(floats(value["new"]), Floats{5});
  EXPECT_EQ(value["text"].as<std::string>(), "a\U0001f600");
}

TEST(Reading, MindSporeElementsThatLookLikeAChecksum) {
  const std::string lookalike = "crc_num\0\0\0\0\0\0abcd"s;
  EXPECT_EQ(loaded(mindspore_entry("w", "\x11", "UInt8", lookalike))["w"].tensor().size(), 17);
}

TEST(Reading, ColumnMajorBigEndianNpy) {
  const Value value = loaded(npy_file("'>i2'", "(2L, 2L)", "\0\1\0\2\0\3\xff\xfc"s, true));
  EXPECT_EQ(floats(value), (Floats{1, 3, 2, -4}));
}

TEST(Reading, AnyByteButZeroIsTrue) {
  EXPECT_EQ(sum(loaded(npy_file("'|b1'", "(3,)", "\0\2\xff"s)).tensor()).item<int>(), 2);
}

TEST(Reading, SafetensorsWhoseLengthIsMXNetsSignature) {
  std::string header = R"({"a":{"dtype":"F32","shape":[1],"data_offsets":[0,4]}})";
  header.resize(0x112, ' ');
  EXPECT_EQ(floats(loaded(safetensors_file(header, f32({3})))["a"]), Floats{3});
}

TEST(Reading, AStaleStructureLosesNoTensor) {
  const std::string file =
      safetensors_file(R"({"__metadata__":{"ndloom":"[{\"tensor\":\"gone\"}]"},)"
                       R"("a":{"dtype":"F32","shape":[1],"data_offsets":[0,4]}})",
                       f32({3}));
  int warnings = 0;
  EXPECT_EQ(floats(loaded(file, {.warn = [&](const std::string&) { ++warnings; }})["a"]),
            Floats{3});
  EXPECT_EQ(warnings, 1);
}

TEST(Reading, TheDeviceIsChosenOnceForEachStorage) {
  std::vector<std::string> asked;
  loaded(pytorch_tar(), {.map_location = [&](const std::string& location) {
           asked.push_back(location);
           return Device::cpu();
         }});
  EXPECT_EQ(asked, std::vector{"cuda:1"s});
}

}  // namespace
}  // namespace ndloom::io
