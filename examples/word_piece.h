#pragma once

#include <cctype>
#include <cstdint>
#include <fstream>
#include <stdexcept>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

/// The tokenizer of uncased BERT, for English. It knows ASCII, most accented letters of Latin-1,
/// and typographic quotes and dashes. Anything else takes Unicode's tables, and is refused. A
/// token's name, such as `[SEP]`, is ordinary text.
class WordPiece {
 public:
  explicit WordPiece(const std::string& vocabulary) {
    std::ifstream file(vocabulary);
    std::int64_t id = 0;
    for (std::string token; std::getline(file, token);) ids_[token] = id++;
    if (!ids_.contains("[CLS]")) throw std::runtime_error(vocabulary + ": no vocabulary is there");
  }

  /// At most `limit` ids, counting the marks at both ends.
  std::vector<std::int64_t> operator()(std::string_view text, std::size_t limit) const {
    std::vector<std::int64_t> ids{ids_.at("[CLS]")};
    for (const std::string& word : words(text)) {
      for (const std::int64_t id : pieces(word)) {
        if (ids.size() + 1 < limit) ids.push_back(id);
      }
    }
    ids.push_back(ids_.at("[SEP]"));
    return ids;
  }

 private:
  /// In lower case and without accents. Each mark of punctuation is a word, and some are empty.
  static std::vector<std::string> words(std::string_view text) {
    constexpr std::string_view kUnaccented = "aaaaaa?ceeeeiiii?nooooo??uuuuy?";  // From À, and à.
    std::vector<std::string> words(1);
    for (std::size_t at = 0; at < text.size();) {
      const auto lead = static_cast<unsigned char>(text[at]);
      const std::string_view symbol = text.substr(at, 1 + (lead >= 0xC0) + (lead >= 0xE0));
      const std::size_t accent = static_cast<unsigned char>(symbol.back()) % 32;
      if (std::isalnum(lead) != 0) {
        words.back() += static_cast<char>(std::tolower(lead));
      } else if (symbol == " " || symbol == "\t" || symbol == "\r" || symbol == "\u00A0") {
        words.emplace_back();
      } else if (std::ispunct(lead) != 0 || (symbol >= "‐" && symbol <= "…")) {
        words.insert(words.end(), {std::string(symbol), ""});
      } else if (symbol >= "À" && symbol <= "ý" && accent < 31 && kUnaccented[accent] != '?') {
        words.back() += kUnaccented[accent];
      } else {
        throw std::runtime_error("this tokenizer does not know the character at byte " +
                                 std::to_string(at + 1) + " of: " + std::string(text));
      }
      at += symbol.size();
    }
    return words;
  }

  /// The longest known piece each time.
  std::vector<std::int64_t> pieces(const std::string& word) const {
    if (word.size() > 100) return {ids_.at("[UNK]")};
    std::vector<std::int64_t> ids;
    for (std::size_t start = 0, end = word.size(); start < word.size();) {
      const auto found = ids_.find((start > 0 ? "##" : "") + word.substr(start, end - start));
      if (found != ids_.end()) {
        ids.push_back(found->second);
        start = end;
        end = word.size();
      } else if (--end == start) {
        return {ids_.at("[UNK]")};
      }
    }
    return ids;
  }

  std::unordered_map<std::string, std::int64_t> ids_;
};
