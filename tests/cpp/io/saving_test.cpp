// What comes back from each format, and what each refuses.

#include <cmath>
#include <complex>

#include "checks.h"

namespace ndloom::io {
namespace {

constexpr std::array kTableFormats{Format::Safetensors, Format::PyTorch, Format::MXNet,
                                   Format::MindSpore, Format::Npz};

Value through(Format format, const Value& value) {
  return loaded(saved(value, {.format = format}));
}

bool can_hold(Format format, DType dtype) {
  if (format == Format::Safetensors) return dtype != DType::Complex128;
  if (format == Format::MindSpore) return !is_complex(dtype);
  const bool is_recent = dtype == DType::Int16 || (is_unsigned(dtype) && itemsize(dtype) > 1);
  return format != Format::MXNet || (!is_complex(dtype) && !is_recent);
}

TEST(Saving, EveryDTypeComesBackOrIsNamed) {
  for (const Format format : kTableFormats) {
    for (std::size_t index = 0; index < kDTypeCount; ++index) {
      const auto dtype = static_cast<DType>(index);
      const Tensor x = arange(6).astype(dtype).reshape({2, 3}).T();
      const Value value = dict({{"z", x}, {"a", zeros({0, 2}, dtype)}});
      if (!can_hold(format, dtype)) {
        EXPECT_TRUE(fails(Cause::Unsupported, to_string(dtype), [&] { through(format, value); }));
        continue;
      }
      const Value back = through(format, value);
      EXPECT_EQ(back.as<Dict>().items[0].key.as<std::string>(), "z");
      EXPECT_EQ(back["z"].tensor().dtype(), dtype);
      EXPECT_EQ(back["z"].tensor().to_vector<std::complex<double>>(),
                x.to_vector<std::complex<double>>());
      EXPECT_EQ(back["a"].tensor().shape(), (Shape{0, 2}));
    }
  }
}

TEST(Saving, AnyTreeComesBack) {
  for (const Format format : {Format::Safetensors, Format::PyTorch}) {
    const Value back = through(format, every_kind());
    EXPECT_EQ(floats(back["model"]["weight"]), (Floats{1.5, -2, 3, 4}));
    EXPECT_EQ(back["model"].as<Dict>().attributes[0].value[""]["version"].as<std::int64_t>(), 1);
    EXPECT_EQ(back["parameter"].as<SavedTensor>().kind, SavedTensor::Kind::Parameter);
    EXPECT_TRUE(back["parameter"].tensor().requires_grad());
    EXPECT_EQ(back[7][5].as<std::int64_t>(), std::int64_t{1} << 40);
    EXPECT_TRUE(std::signbit(back["floats"][1].as<double>()));
    EXPECT_EQ(back["torch"][2].as<DeviceName>().name, "cuda:1");
    // The other format's bytes then say that nothing else changed either.
    const SaveOptions other{.format =
                                format == Format::PyTorch ? Format::Safetensors : Format::PyTorch};
    EXPECT_EQ(saved(back, other), saved(every_kind(), other));
  }
}

TEST(Saving, ListsStayLists) {
  for (const Format format : {Format::Safetensors, Format::PyTorch, Format::MXNet, Format::Npz}) {
    const Value back = through(format, list({tensor({1}), tensor({2})}));
    EXPECT_EQ(back.type_name(), "list");
    EXPECT_EQ(floats(back[1]), Floats{2});
  }
}

TEST(Saving, NamesThatCollideWhenJoined) {
  const Value back = through(Format::Safetensors, dict({{"a/b", tensor({1})},
                                                        {"a", dict({{"b", tensor({2})}})},
                                                        {"__metadata__", tensor({3})}}));
  EXPECT_EQ(floats(back["a/b"]), Floats{1});
  EXPECT_EQ(floats(back["a"]["b"]), Floats{2});
  EXPECT_EQ(floats(back["__metadata__"]), Floats{3});
}

TEST(Saving, APlainTableHasOnlyTheCallersMetadata) {
  const std::string file = saved(dict({{"a", tensor({1.F})}}), {.metadata = {{"format", "pt"}}});
  EXPECT_EQ(file, safetensors_file(R"({"__metadata__":{"format":"pt"},)"
                                   R"("a":{"dtype":"F32","shape":[1],"data_offsets":[0,4]}}   )",
                                   f32({1})));
}

TEST(Saving, PyTorchKeepsIdentityAndSharing) {
  const Tensor matrix = arange(6).astype(DType::Float32).reshape({2, 3});
  const Value back = through(Format::PyTorch, list({matrix, matrix.T()[2], matrix, copy(matrix)}));
  EXPECT_EQ(&back[0].tensor().impl(), &back[2].tensor().impl());
  back[1].tensor().assign(-1);
  EXPECT_EQ(floats(back[0]), (Floats{0, 1, -1, 3, 4, -1}));
  EXPECT_EQ(floats(back[3]), (Floats{0, 1, 2, 3, 4, 5}));
}

TEST(Saving, ViewsOfALargeBufferWriteOnlyTheirOwnElements) {
  const Tensor large = arange(1 << 20).astype(DType::Float32).reshape({-1, 1 << 18});
  const std::vector<Value> lone{large(2, Slice{5, 8}), large.T()[7], flip(large.T()[7]),
                                broadcast_to(large(1, 1), {1 << 18}),
                                list({large(0, Slice{0, 2}), large(3, Slice{0, 2})})};
  for (const Value& views : lone) {
    const std::string file = saved(views, {.format = Format::PyTorch});
    EXPECT_LT(file.size(), 2000);
    EXPECT_EQ(floats(flatten(loaded(file)).items.back().value),
              floats(flatten(views).items.back().value));
  }
}

TEST(Saving, SharingThatPyTorchCannotHoldIsReported) {
  const Tensor x = tensor({1.F, 2.F});
  int warnings = 0;
  const Value back =
      loaded(saved(list({x, flip(x)}),
                   {.format = Format::PyTorch, .warn = [&](const std::string&) { ++warnings; }}));
  EXPECT_EQ(floats(back[1]), (Floats{2, 1}));
  EXPECT_EQ(warnings, 1);
}

TEST(Saving, LimitsAreNamedBeforeAnythingIsWritten) {
  const Tensor large = zeros({1 << 19});
  const auto refuses = [](Format format, const Value& value, std::string_view words) {
    MemoryWriter memory;
    const auto result =
        fails(Cause::Unsupported, words, [&] { save(memory, value, {.format = format}); });
    EXPECT_EQ(memory.take(), "");
    return result;
  };
  EXPECT_TRUE(refuses(Format::MXNet, large, "not a lone tensor"));
  EXPECT_TRUE(refuses(Format::MXNet, list({large, zeros({})}), "no axes"));
  EXPECT_TRUE(refuses(Format::Npz, dict({{"a", large}, {"epoch", 3}}), "'epoch' is of type int"));
  EXPECT_TRUE(refuses(Format::Npz, dict({{1, large}}), "keys"));
  EXPECT_TRUE(refuses(Format::Npy, list({large}), "one tensor"));
  EXPECT_TRUE(refuses(Format::MindSpore, list({large}), "dictionary"));
  EXPECT_TRUE(refuses(Format::MindSpore, dict({{"a", large}, {"b", zeros({0})}}), "(0,)"));
  EXPECT_TRUE(refuses(Format::PyTorch, list({large, "\xff"}), "UTF-8"));
  EXPECT_TRUE(refuses(Format::Safetensors, dict({{"a", large}, {"a", large}}), "twice"));
  EXPECT_THROW(saved(large, {.format = Format::Npy, .compress = true}), Error);
  EXPECT_THROW(saved(large, {.format = Format::PyTorchTar}), Error);
}

TEST(Saving, MoreMembersThanAPlainZipCanCount) {
  const std::vector<Value> many(70'000, tensor({true}));
  const std::string file = saved(list(many), {.format = Format::Npz});
  EXPECT_NE(file.rfind("PK\x06\x06"), std::string::npos);
  EXPECT_EQ(loaded(file).as<Sequence>().items.size(), many.size());
}

TEST(Saving, OneMXNetRecord) {
  const SavedTensor scalar{.tensor = full({}, 2.5F), .location = "cuda:3"};
  const std::string record = to_mxnet_record(scalar, true);
  EXPECT_EQ(record, u32({0xF993FACA, 0, 0, 2, 3, 0}) + f32({2.5}));
  EXPECT_EQ(floats(from_mxnet_record(record)), Floats{2.5});
  EXPECT_TRUE(fails(Cause::Corrupt, "follow", [&] { from_mxnet_record(record + "x"); }));
}

}  // namespace
}  // namespace ndloom::io
