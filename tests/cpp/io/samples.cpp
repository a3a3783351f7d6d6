#include "samples.h"

#include <ndloom/creation.h>

#include <limits>

#include "core/fail.h"
#include "io/containers/zip/writer.h"

namespace ndloom::io::samples {
namespace {

using namespace std::string_literals;

constexpr std::uint32_t kVersion1 = 0xF993FAC8;
constexpr std::uint32_t kVersion2 = 0xF993FAC9;
constexpr std::uint32_t kVersion3 = 0xF993FACA;
constexpr std::uint32_t kInt64 = 6;

std::string mxnet_shape(const std::vector<std::int64_t>& lengths) {
  return u32({static_cast<std::uint32_t>(lengths.size())}) + i64(lengths);
}

std::string short_field(char key, std::string_view content) {
  return std::string{key, static_cast<char>(content.size())}.append(content);
}

std::string tar_member(std::string_view name, std::string content) {
  std::string header(512, '\0');
  const auto put = [&](std::size_t at, std::string_view field) {
    header.replace(at, field.size(), field);
  };
  put(0, name);
  put(124, text("{:011o}", content.size()));
  put(148, "        0");
  put(257, "ustar");
  unsigned sum = 0;
  for (const char byte : header) sum += static_cast<std::uint8_t>(byte);
  put(148, text("{:06o}", sum));
  content.resize((content.size() + 511) / 512 * 512);
  return header + content;
}

std::string pickled_sparse(std::string_view layout, std::string_view parts) {
  return text(
      "ctorch._utils\n_rebuild_sparse_tensor\n(ctorch.serialization\n_get_layout\n"
      "(Vtorch.sparse_{}\ntR({}{}ttR",
      layout, parts, pickled_ints({2, 3}));
}

std::string mxnet_pickle() {
  const std::string record = to_mxnet_record({tensor({1.F, 2.F})});
  return "\x80\x05\x8c\x15mxnet.ndarray.ndarray\x8c\x07NDArray\x93\x94N\x85R}\x8c\x06handle\x96" +
         i64({std::ssize(record)}) + record + "sb.";
}

std::string pickled_pair(std::string_view key) {
  return pickled_tensor(pickled_storage("Float", key, 2), 0, {2}, {1});
}

std::string pickled_numpy_dtype(std::string_view code) {
  return text("cnumpy\ndtype\n(V{}\ntR(I3\nV<\ntb", code);
}

/// Float8, a tensor from XLA, and an array in the order `K`.
std::string rare_tensors() {
  const std::string eight = "ctorch._utils\n_rebuild_tensor_v3\n(" +
                            pickled_storage("Byte", "b", 2) +
                            "I0\n(I2\nt(I1\ntI00\nNctorch\nfloat8_e4m3fn\ntR";
  const std::string device = "ctorch._utils\n_rebuild_device_tensor_from_cpu_tensor\n(" +
                             pickled_pair("f") + "ctorch\nbfloat16\nVxla:0\nI01\ntR";
  const std::string array = "cnumpy._core.numeric\n_frombuffer\n(S'abcd'\n" +
                            pickled_numpy_dtype("u1") + pickled_ints({2, 1, 2}) + "VK\n" +
                            pickled_ints({1, 2, 0}) + "tR";
  return pytorch_legacy_file("(" + eight + device + array + "l",
                             {{"b", i64({2}) + "\x38\xff"}, {"f", i64({2}) + f32({1, 2})}});
}

std::string torchscript() {
  const std::string module = "c__torch__\nNet\n)\x81(Vweight\n" + pickled_pair("0") +
                             "Vsizes\nctorch.jit._pickle\nbuild_intlist\n((I1\nltRdb.";
  return zip_file({{"m/data.pkl", module},
                   {"m/data/0", f32({1, 2})},
                   {"m/constants.pkl", "(" + pickled_pair("0") + "t."},
                   {"m/constants/0", f32({3, 4})}});
}

Value loaded_objects() {
  const std::string file = pytorch_objects();
  MemoryReader reader(file);
  return load(reader);
}

}  // namespace

std::string saved(const Value& value, const SaveOptions& options) {
  MemoryWriter memory;
  save(memory, value, options);
  return memory.take();
}

std::string zip_file(const Members& members, bool deflated) {
  MemoryWriter memory;
  const SaveOptions options;
  Sink sink(memory, options);
  zip::Writer writer(sink, deflated);
  for (const auto& [name, content] : members) writer.add(name, content);
  writer.finish();
  sink.flush();
  return memory.take();
}

std::string safetensors_file(std::string_view header, std::string_view data) {
  return i64({std::ssize(header)}).append(header).append(data);
}

std::string npy_file(std::string_view type, std::string_view shape, std::string_view data,
                     bool column_major) {
  const std::string header = text("{{'descr': {}, 'fortran_order': {}, 'shape': {}}}\n", type,
                                  column_major ? "True" : "False", shape);
  return "\x93NUMPY\x02\0"s + u32({static_cast<std::uint32_t>(header.size())}) + header +
         std::string(data);
}

std::string mxnet_file(const std::vector<std::string>& records) {
  std::string file = i64({0x112, 0, std::ssize(records)});
  for (const std::string& record : records) file += record;
  return file + i64({0});
}

std::string mindspore_entry(std::string_view name, std::string_view lengths, std::string_view type,
                            std::string_view content) {
  std::string body;
  for (const char length : lengths) body += {'\x08', length};
  body += short_field('\x12', type) + short_field('\x1a', content);
  return short_field('\n', short_field('\n', name) + short_field('\x12', body));
}

std::string pickled_ints(const std::vector<std::int64_t>& numbers) {
  std::string tuple = "(";
  for (const std::int64_t number : numbers) tuple += text("I{}\n", number);
  return tuple + "t";
}

std::string pickled_storage(std::string_view type, std::string_view key, std::int64_t count,
                            std::string_view window) {
  return text("(Vstorage\nctorch\n{}Storage\nV{}\nVcpu\nI{}\n{}tQ", type, key, count, window);
}

std::string pickled_tensor(std::string_view storage, std::int64_t offset,
                           const std::vector<std::int64_t>& shape,
                           const std::vector<std::int64_t>& strides, std::string_view flags) {
  return text("ctorch._utils\n_rebuild_tensor_v2\n({}I{}\n{}{}I00\nN{}tR", storage, offset,
              pickled_ints(shape), pickled_ints(strides), flags);
}

std::string pytorch_zip_file(std::string_view pickle, Members storages, bool big_endian) {
  for (auto& [key, content] : storages) key.insert(0, "model/data/");
  storages.emplace_back("model/data.pkl", text("{}.", pickle));
  if (big_endian) storages.emplace_back("model/byteorder", "big");
  return zip_file(storages);
}

std::string pytorch_legacy_file(std::string_view pickle, const Members& storages) {
  std::string keys;
  std::string contents;
  for (const auto& [key, content] : storages) {
    keys += text("S'{}'\n", key);
    contents += content;
  }
  return text("\x80\x02\x8a\x0a\x6c\xfc\x9c\x46\xf9\x20\x6a\xa8\x50\x19.I1001\n.}}.{}.({}l.{}",
              pickle, keys, contents);
}

Value every_kind() {
  using As = Sequence::Kind;
  using Role = SavedTensor::Kind;
  const Tensor weight = tensor({1.5F, -2.F, 3.F, 4.F}).reshape({2, 2});
  const Value metadata = dict({{"", dict({{"version", 1}})}});
  return dict({
      {"model", Dict{{{"weight", weight}, {"count", tensor<std::uint16_t>({7})}},
                     Dict::Kind::OrderedDict,
                     {{"_metadata", metadata}}}},
      {"parameter", SavedTensor{tensor({1.0}).set_requires_grad(), Role::Parameter}},
      {"array", SavedTensor{tensor<std::int16_t>({1, -2}), Role::NumpyArray}},
      {"scalar", SavedTensor{tensor({0.25F}).reshape({}), Role::NumpyScalar}},
      {"empty", zeros({0, 3})},
      {7, list({{}, true, -1, 255, 256, std::int64_t{1} << 40, ~std::uint64_t{0}})},
      {"floats", list({1.0, -0.0, 0.1, 1e300, -std::numeric_limits<double>::infinity(),
                       std::complex(1.0, std::numeric_limits<double>::quiet_NaN())})},
      {Sequence{{1, "a"}, As::Tuple}, list({"\u5f20\"\\\n", Bytes{"\0\xff"s}, Bytes{"x", true}})},
      {"sets", list({Sequence{{1}, As::Set}, Sequence{{}, As::FrozenSet}})},
      {"torch", list({Sequence{{2, 3}, As::Size}, DType::BFloat16, DeviceName{"cuda:1"}})},
      {"milestones", Dict{{{30, 1}}, Dict::Kind::Counter}},
  });
}

std::string sparse_mxnet() {
  const std::string common = mxnet_shape({2, 3}) + u32({1, 0, 0, kInt64});
  const auto compressed = [&](std::int64_t declared_values) {
    return u32({kVersion2, 2}) + mxnet_shape({declared_values}) + common + mxnet_shape({3}) +
           u32({kInt64}) + mxnet_shape({2}) + f32({1, 2}) + i64({0, 0, 2}) + i64({0, 2});
  };
  // MXNet declares no values if it had yet to compute them when the save began.
  return mxnet_file({u32({kVersion2, 1}) + mxnet_shape({1, 3}) + common + mxnet_shape({1}) +
                         f32({1, 0, 2}) + i64({1}),
                     compressed(2), compressed(0)});
}

std::string sparse_npz() {
  const auto longs = [](const std::vector<std::int64_t>& numbers) {
    return npy_file("'<i8'", text("({},)", numbers.size()), i64(numbers));
  };
  return zip_file({{"a/data.npy", npy_file("'<f4'", "(2,)", f32({1, 2}))},
                   {"a/indices.npy", longs({0, 2})},
                   {"a/indptr.npy", longs({0, 0, 2})},
                   {"a/shape.npy", longs({2, 3})},
                   {"a/format.npy", npy_file("'|s3", "()", "csr")},
                   {"b/data.npy", npy_file("'<f4'", "(1, 3)", f32({1, 0, 2}))},
                   {"b/indices.npy", longs({1})},
                   {"b/shape.npy", longs({2, 3})},
                   {"b/format.npy", npy_file("'|s10", "()", "row_sparse")}});
}

std::string sparse_pytorch() {
  const std::vector<std::int64_t> pool{1, 1, 1, 0, 2, 2, 0, 0, 2, 0, 1, 1, 2, 0, 0, 1};
  const std::string longs = pickled_storage("Long", "i", std::ssize(pool));
  const std::string floats = pickled_storage("Float", "v", 6);
  const auto indices = [&](std::int64_t offset, std::int64_t count) {
    return pickled_tensor(longs, offset, {count}, {1});
  };
  const std::string values = pickled_tensor(floats, 0, {2}, {2});
  const std::string repeated = pickled_tensor(floats, 3, {3}, {1});
  const std::string block = pickled_tensor(floats, 0, {1, 1, 3}, {3, 3, 1});
  return pytorch_legacy_file(
      "("s + pickled_sparse("coo", pickled_tensor(longs, 0, {2, 3}, {3, 1}) + repeated) +
          pickled_sparse("csr", indices(6, 3) + indices(7, 2) + values) +
          pickled_sparse("csc", indices(9, 4) + indices(0, 2) + values) +
          pickled_sparse("bsr", indices(13, 3) + indices(6, 1) + block) + "l",
      {{"i", i64({std::ssize(pool)}) + i64(pool)}, {"v", i64({6}) + f32({1, 0, 2, 1, 1.5, 0.5})}});
}

std::string versions_mxnet() {
  const std::string rest = u32({2, 1, 0}) + f32({1, 2});
  return mxnet_file({u32({1, 2}) + rest, u32({kVersion1}) + mxnet_shape({2}) + rest,
                     u32({kVersion2, 0}) + mxnet_shape({2}) + rest,
                     u32({kVersion3, 0}) + mxnet_shape({2}) + rest,
                     u32({kVersion3, 0, 0, 1, 0, 0}) + f32({5}), u32({kVersion2, 0, 0}),
                     u32({kVersion3, 0, ~0U})});
}

std::string pytorch_tar() {
  const std::string storages = "I1\n.(I10\nS'cuda:1'\nctorch\nFloatStorage\nt." + i64({4}) +
                               f32({1, 2, 3, 4}) + "(" + pickled_ints({11, 10, 2, 2}) + "l.";
  const std::string tensors = "I2\n.(I20\nI10\nctorch.cuda\nFloatTensor\nt." +
                              i64({2, 2, 2, 2, 1, 0}) + "(I21\nI11\nctorch\nFloatTensor\nt." +
                              i64({1, 2, 1, 0});
  return tar_member("sys_info", "}.") + tar_member("pickle", "(P20\nP21\nl.") +
         tar_member("tensors", tensors) + tar_member("storages", storages) + std::string(512, '\0');
}

std::string pytorch_objects() {
  const std::string cart =
      "(Vmodule\ncshop\nCart\nVshop.py\nVsource\ntQp0\n)\x81p1\n"
      "I7\naVkey\nI8\ns(Vweight\n" +
      pickled_pair("0") + "Vitself\ng1\ndb";
  const std::string others =
      "c__builtin__\ngetattr\n(g0\nVWheel\ntR"
      "ccopy_reg\n_reconstructor\n(g0\nc__builtin__\nobject\nNtR"
      "(ishop\nOld\n(g0\nI1\no"
      "g0\n)}\x92"
      "g1\n(I1\ntR" +
      pickled_numpy_dtype("U3");
  return pytorch_legacy_file("(Vcart\n" + cart + "Vothers\n(" + others + "ld",
                             {{"0", i64({2}) + f32({1, 2})}});
}

std::vector<Sample> all() {
  const Value table = dict({{"a", tensor({1.F, 2.F})}, {"b", tensor({true, false})}});
  const std::string pair = pickled_storage("ComplexFloat", "0", 2);
  const std::string flagged = pickled_tensor(pair, 0, {2}, {1}, "(Vconj\nI01\nVneg\nI01\nd");
  const std::string window = pickled_storage("Float", "0", 4, "(V1\nI1\nI2\nt");
  const std::string pickled_kinds = saved(every_kind(), {.format = Format::PyTorch});
  return {
      {"safetensors", saved(every_kind(), {.metadata = {{"format", "pt"}}})},
      {"safetensors", saved(table, {})},
      {"safetensors", saved(loaded_objects(), {})},
      {"safetensors",
       safetensors_file(R"({"a":{"dtype":"F8_E5M2","shape":[2],"data_offsets":[0,2]}})", "<|")},
      {"mxnet", saved(table, {.format = Format::MXNet})},
      {"mxnet", versions_mxnet()},
      {"mxnet", sparse_mxnet()},
      {"mindspore", saved(table, {.format = Format::MindSpore, .checksum = true})},
      {"mindspore", mindspore_entry("s", "\0"s, "str", u32({'h', 0x1f600})) +
                        mindspore_entry("w", "\2", "Float32", f32({1})) +
                        mindspore_entry("w", "\2", "Float32", f32({2}))},
      {"npy", npy_file("'>i2'", "(2L, 1L)", "abcd", true)},
      {"npy", saved(zeros({1}, DType::BFloat16), {.format = Format::Npy})},
      {"npz", saved(table, {.format = Format::Npz, .compress = true})},
      {"npz", saved(list({tensor({1})}), {.format = Format::Npz})},
      {"npz", sparse_npz()},
      {"pytorch_zip", pickled_kinds},
      {"pytorch_zip", pytorch_zip_file(flagged, {{"0", f32({1, 2, 3, 4})}}, true)},
      {"pytorch_zip", saved(loaded_objects(), {.format = Format::PyTorch})},
      {"pytorch_zip", torchscript()},
      {"pytorch_tar", pytorch_tar()},
      {"pickle", sparse_pytorch()},
      {"pickle", pytorch_legacy_file(pickled_tensor(window, 0, {2}, {1}),
                                     {{"0", i64({4}) + f32({1, 2, 3, 4})}})},
      {"pickle", mxnet_pickle()},
      {"pickle", pytorch_objects()},
      {"pickle", rare_tensors()},
      {"pickle", "\x80\x02(S'a\\x00\\n'\np0\ng0\nV\\u00e9\nF1.5\nL-18446744073709551617L\nl."},
  };
}

}  // namespace ndloom::io::samples
