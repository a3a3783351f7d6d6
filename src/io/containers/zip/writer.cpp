#include "io/containers/zip/writer.h"

#include <algorithm>

#include "io/containers/zip/records.h"
#include "io/support/encoding.h"

namespace ndloom::io::zip {
namespace {

constexpr std::uint16_t kPlainVersion = 20;
constexpr std::uint16_t kZip64Version = 45;
/// Names are UTF-8, and sizes follow the data.
constexpr std::uint16_t kFlags = 0x0808;
/// Midnight on 1 January 1980, so that equal values give equal files.
constexpr std::uint32_t kTime = 0x00210000;
constexpr std::uint16_t kPaddingField = 0x4246;
constexpr std::int64_t kAlignment = 64;
constexpr std::int64_t kMostPlainMembers = 0xffff;

std::string extra_field(std::uint16_t id, std::string_view content) {
  std::string field;
  append(field, id);
  append<std::uint16_t>(field, content.size());
  return field.append(content);
}

}  // namespace

void Writer::append_shared_fields(std::string& record, bool is_zip64) const {
  append(record, is_zip64 ? kZip64Version : kPlainVersion);
  append(record, kFlags);
  append(record, deflated_ ? kDeflated : kStored);
  append(record, kTime);
}

void Writer::write_local_header(std::string_view name, bool is_zip64) {
  std::string extra = is_zip64 ? extra_field(kZip64Field, std::string(16, '\0')) : "";
  if (!deflated_) {
    const std::int64_t start =
        sink_.position() + kLocalHeaderBytes + std::ssize(name) + std::ssize(extra) + 4;
    extra += extra_field(kPaddingField, std::string(-start & (kAlignment - 1), 'Z'));
  }
  std::string header;
  append(header, kLocalHeader);
  append_shared_fields(header, is_zip64);
  append<std::uint32_t>(header, 0);
  header.append(8, is_zip64 ? '\xff' : '\0');
  append<std::uint16_t>(header, name.size());
  append<std::uint16_t>(header, extra.size());
  sink_.write(header.append(name).append(extra));
}

void Writer::add(std::string_view name, std::string_view start, const Tensor& tensor) {
  const std::int64_t offset = sink_.position();
  const std::int64_t size = std::ssize(start) + (tensor.defined() ? bytes_of(tensor) : 0);
  // Deflate can make data a little longer.
  const bool is_zip64 = size + size / 100 >= kSeeZip64 || offset >= kSeeZip64;
  write_local_header(name, is_zip64);
  const std::int64_t data_offset = sink_.position();
  sink_.begin_section(deflated_);
  sink_.write(start);
  if (tensor.defined()) sink_.write_elements(tensor);
  const std::uint32_t crc = sink_.end_section();
  const std::int64_t stored_size = sink_.position() - data_offset;

  std::string descriptor;
  append(descriptor, kDataDescriptor);
  append(descriptor, crc);
  for (const std::int64_t number : {stored_size, size}) {
    is_zip64 ? append(descriptor, number) : append<std::uint32_t>(descriptor, number);
  }
  sink_.write(descriptor);

  std::string wide;
  for (const std::int64_t number : {size, stored_size, offset}) append(wide, number);
  const std::string extra = is_zip64 ? extra_field(kZip64Field, wide) : "";
  const auto append_narrow = [&](std::int64_t number) {
    append<std::uint32_t>(directory_, is_zip64 ? kSeeZip64 : number);
  };
  append(directory_, kDirectoryEntry);
  append(directory_, kZip64Version);
  append_shared_fields(directory_, is_zip64);
  append(directory_, crc);
  append_narrow(stored_size);
  append_narrow(size);
  append<std::uint16_t>(directory_, name.size());
  append<std::uint16_t>(directory_, extra.size());
  directory_.append(10, '\0');  // Comment, disk and attributes.
  append_narrow(offset);
  directory_.append(name).append(extra);
  ++count_;
}

void Writer::finish(std::string_view comment) {
  const std::int64_t offset = sink_.position();
  const std::int64_t size = std::ssize(directory_);
  std::string end;
  if (count_ >= kMostPlainMembers || offset + size >= kSeeZip64) {
    append(end, kEnd64);
    append<std::int64_t>(end, 44);  // The length of the rest of this record.
    append(end, kZip64Version);
    append(end, kZip64Version);
    end.append(8, '\0');  // Disks.
    for (const std::int64_t number : {count_, count_, size, offset}) append(end, number);
    append(end, kEnd64Locator);
    append<std::uint32_t>(end, 0);
    append(end, offset + size);
    append<std::uint32_t>(end, 1);
  }
  append(end, kEnd);
  end.append(4, '\0');  // Disks.
  append<std::uint16_t>(end, std::min(count_, kMostPlainMembers));
  append<std::uint16_t>(end, std::min(count_, kMostPlainMembers));
  append<std::uint32_t>(end, std::min(size, kSeeZip64));
  append<std::uint32_t>(end, std::min(offset, kSeeZip64));
  append<std::uint16_t>(end, comment.size());
  sink_.write(directory_);
  sink_.write(end.append(comment));
}

}  // namespace ndloom::io::zip
