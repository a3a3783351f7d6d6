// Writes the sample files into a folder for each parser, under the folder given.

#include <filesystem>
#include <fstream>

#include "../cpp/io/samples.h"

int main(int count, char** arguments) {
  if (count != 2) return 2;
  int index = 0;
  for (const auto& [parser, bytes] : ndloom::io::samples::all()) {
    const std::filesystem::path folder = std::filesystem::path(arguments[1]) / parser;
    std::filesystem::create_directories(folder);
    std::ofstream(folder / ("seed-" + std::to_string(index++)), std::ios::binary) << bytes;
  }
}
