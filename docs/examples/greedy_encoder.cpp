// A greedy lowest-id BPE encoder for merge lists with no split pattern, speaking both of `tokenloupe agree`'s protocols.
//
//   greedy_encoder MODEL   reads the text on standard input, and prints its ids
//   greedy_encoder         a checker: reads the files named in FORGE_TOK_MODEL, FORGE_TOK_TEXT and FORGE_TOK_IDS,
//                          and exits with 0 if the ids are its own

#include <cstdlib>
#include <fstream>
#include <iostream>
#include <iterator>
#include <map>
#include <set>
#include <string>
#include <vector>

using Merges = std::map<std::pair<int, int>, int>;

[[noreturn]] void fail(const std::string& why) {
    std::cerr << why << "\n";
    std::exit(2);
}

std::ifstream open_file(const char* path) {
    std::ifstream file(path ? path : "", std::ios::binary);
    if (!file) fail(path ? std::string("cannot read ") + path : "give a model, or set the FORGE_TOK_ variables");
    return file;
}

Merges read_merges(std::ifstream file) {
    std::string header, pattern, line;
    std::getline(file, header);
    std::getline(file, pattern);
    if (header != "minbpe v1" || !pattern.empty()) fail("the model must be a merge list with no split pattern");
    std::getline(file, line);
    for (int special = std::atoi(line.c_str()); special > 0; special--) std::getline(file, line);
    Merges merges;
    for (int id = 256, left, right; file >> left >> right; id++) merges.insert({{left, right}, id});
    return merges;
}

std::vector<int> encode(std::istream& text, const Merges& merges) {
    const int gone = -1;
    std::vector<int> ids{gone};  // with one more at the end, so that every token has two neighbours
    for (char byte; text.get(byte);) ids.push_back(static_cast<unsigned char>(byte));
    ids.push_back(gone);
    std::vector<int> before, after;
    for (int place = 0; place < static_cast<int>(ids.size()); place++) {
        before.push_back(place - 1);
        after.push_back(place + 1);
    }

    auto merged_id = [&](int place) {
        auto found = merges.find({ids[place], ids[after[place]]});
        return found == merges.end() ? gone : found->second;
    };
    std::set<std::pair<int, int>> queue;  // merged id and place: the lowest id first, then the leftmost
    auto offer = [&](int place) {
        if (int id = merged_id(place); id != gone) queue.insert({id, place});
    };
    for (int place = 1; place + 1 < static_cast<int>(ids.size()); place++) offer(place);

    while (!queue.empty()) {
        auto [id, place] = *queue.begin();
        queue.erase(queue.begin());
        if (merged_id(place) != id) continue;  // one of its halves has merged with something else
        ids[place] = id;
        ids[after[place]] = gone;
        after[place] = after[after[place]];
        before[after[place]] = place;
        offer(before[place]);
        offer(place);
    }
    std::erase(ids, gone);
    return ids;
}

int main(int argc, char** argv) {
    if (argc > 1) {
        for (int id : encode(std::cin, read_merges(open_file(argv[1])))) std::cout << id << "\n";
        return 0;
    }
    auto text = open_file(std::getenv("FORGE_TOK_TEXT")), listed = open_file(std::getenv("FORGE_TOK_IDS"));
    std::vector<int> given(std::istream_iterator<int>(listed), {});
    return encode(text, read_merges(open_file(std::getenv("FORGE_TOK_MODEL")))) == given ? 0 : 1;
}
