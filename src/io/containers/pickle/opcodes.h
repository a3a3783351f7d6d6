#pragma once

#include <cstdint>

namespace ndloom::io::pickle {

/// The instructions of protocols 0 to 5. A number in a name is the width of the argument, or of the
/// length before it; `Line` marks an argument that is a line of text.
enum class Opcode : std::uint8_t {
  Protocol = 0x80,
  Frame = 0x95,
  Stop = '.',
  Mark = '(',
  Pop = '0',
  PopMark = '1',
  Duplicate = '2',

  PutLine = 'p',
  Put1 = 'q',
  Put4 = 'r',
  Memoize = 0x94,
  GetLine = 'g',
  Get1 = 'h',
  Get4 = 'j',

  None = 'N',
  True = 0x88,
  False = 0x89,
  IntLine = 'I',
  LongLine = 'L',
  Int1 = 'K',
  Int2 = 'M',
  Int4 = 'J',
  Long1 = 0x8a,
  Long4 = 0x8b,
  FloatLine = 'F',
  Float8 = 'G',
  OldStringLine = 'S',
  OldString1 = 'U',
  OldString4 = 'T',
  StringLine = 'V',
  String1 = 0x8c,
  String4 = 'X',
  String8 = 0x8d,
  Bytes1 = 'C',
  Bytes4 = 'B',
  Bytes8 = 0x8e,
  ByteArray8 = 0x96,

  EmptyList = ']',
  List = 'l',
  Append = 'a',
  Appends = 'e',
  EmptyTuple = ')',
  Tuple = 't',
  Tuple1 = 0x85,
  Tuple2 = 0x86,
  Tuple3 = 0x87,
  EmptyDict = '}',
  Dict = 'd',
  SetItem = 's',
  SetItems = 'u',
  EmptySet = 0x8f,
  AddItems = 0x90,
  FrozenSet = 0x91,

  Global = 'c',
  StackGlobal = 0x93,
  Reduce = 'R',
  NewObject = 0x81,
  NewObjectWithKeywords = 0x92,
  Instance = 'i',
  StackInstance = 'o',
  Build = 'b',
  PersistentIdLine = 'P',
  PersistentId = 'Q',
  OutOfBandBuffer = 0x97,
};

}  // namespace ndloom::io::pickle
