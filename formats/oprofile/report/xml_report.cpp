#include <algorithm>
#include <map>

#include "oprofile/locator.h"
#include "oprofile/oprofile.h"
#include "oprofile/report/report.h"
#include "oprofile/report/xml_details.h"
#include "support/text.h"

// Counts stand in <binary>, or in <process> and <thread>; below those in <module>; and below either
// in <symbol>. Named samples move to a module `[jit]` of their binary or thread.
namespace jitfix::oprofile {
namespace {

using CountsByClass = std::map<std::string, Cost>;

Likeness recognise_xml(std::string_view head) {
  return likeness_if(contains(head, "<profile") && contains(head, "schemaversion="),
                     Likeness::kStructure);
}

std::list<Element> as_elements(const CountsByClass& counts) {
  std::list<Element> elements;
  for (const auto& [counter, count] : counts) {
    elements.push_back({"count", {}, std::to_string(count)});
    if (!counter.empty()) elements.back().set_attribute("class", counter);
  }
  return elements;
}

class XmlRewriter {
 public:
  XmlRewriter(const Job& job, Element& profile)
      : job_(job), profile_(profile), tables_(profile, job.profile.name()), locator_(job) {
    Element* options = profile.child("options");
    shows_source_ = options != nullptr && options->attribute("debuginfo") == "true";
    Element* classes = profile.child("classes");
    if (classes == nullptr) return;
    for (const Element& counter : classes->children) {
      const std::string_view event = counter.attribute("event");
      if (!event.empty() && event != "0") later_events_.emplace(counter.attribute("name"));
    }
  }

  /// Returns whether anything has changed.
  bool name_symbols() {
    for (Element& top : profile_.children) {
      if (top.name == "binary" || top.name == "process") count_total(top);
      if (top.name == "binary") collect(top, std::nullopt);
      if (top.name != "process") continue;
      for (Element& thread : top.children) collect(thread, parse_process_id(top.attribute("pid")));
    }
    locator_.settle();
    for (KeyedSymbol& keyed : keyed_symbols_) move_details(keyed);
    if (named_.empty()) return false;

    for (KeyedSymbol& keyed : keyed_symbols_) tables_.assign(*keyed.symbol, keyed.details);
    for (Element* owner : owners_) rebuild(*owner);
    tables_.commit();
    return true;
  }

 private:
  /// A `<symbol>` whose details are keys.
  struct KeyedSymbol {
    Element* owner = nullptr;   ///< The binary or thread.
    Element* module = nullptr;  ///< The owner itself, for a binary's own symbols.
    Element* symbol = nullptr;
    Image image;
    std::vector<DetailTables::Detail> details;
  };

  struct NamedSymbol {
    const Function* function = nullptr;
    CountsByClass counts;
    std::map<std::pair<Address, std::string>, DetailTables::Detail> details;
  };

  /// The count of a process includes all below it, and that of a binary leaves out its modules.
  void count_total(const Element& top) {
    for (const Element& count : top.children) {
      if (count.name == "module" && top.name == "binary") count_total(count);
      if (count.name != "count" || later_events_.contains(count.attribute("class"))) continue;
      locator_.count_total(parse_decimal(count.text).value_or(0));
    }
  }

  void collect(Element& owner, std::optional<ProcessId> process) {
    owners_.push_back(&owner);
    collect_symbols(owner, owner, process);
    for (Element& module : owner.children) {
      if (module.name == "module") collect_symbols(owner, module, process);
    }
  }

  void collect_symbols(Element& owner, Element& module, std::optional<ProcessId> process) {
    const std::string_view path = module.attribute("name");
    for (Element& symbol : module.children) {
      if (symbol.name != "symbol") continue;
      if (symbol.child("callers") != nullptr) {
        throw report_lacks_addresses(job_.profile.name(), "-X -d");
      }
      if (tables_.name_of(symbol) != path) {
        mention_root_option(path, job_.diagnostics);
        continue;
      }
      const Image image = parse_label(path).value_or(Image{std::string(path), process});
      std::vector<DetailTables::Detail> details = tables_.details_of(symbol);
      std::vector<std::uint64_t> keys;
      keys.reserve(details.size());
      for (const DetailTables::Detail& detail : details) keys.push_back(detail.vma);
      locator_.observe(image, keys);
      if (!locator_.is_of_interest(image)) continue;
      keyed_symbols_.push_back({&owner, &module, &symbol, image, std::move(details)});
    }
  }

  void move_details(KeyedSymbol& keyed) {
    std::erase_if(keyed.details, [&](const DetailTables::Detail& detail) {
      const Locator::Found found = locator_.find(keyed.image, detail.vma);
      locator_.count(keyed.image, found, later_events_.contains(detail.counter) ? 0 : detail.count);
      if (!found.answer) return false;
      subtract(detail, *keyed.symbol);
      subtract(detail, *keyed.module);
      add(detail, found, named_[keyed.owner][found.answer.function->index]);
      return true;
    });
  }

  void subtract(const DetailTables::Detail& detail, Element& from) const {
    for (auto count = from.children.begin(); count != from.children.end(); ++count) {
      if (count->name != "count" || count->attribute("class") != detail.counter) continue;
      const Cost before = parse_decimal(count->text).value_or(0);
      if (before < detail.count) break;
      count->text = std::to_string(before - detail.count);
      if (before == detail.count) from.children.erase(count);
      return;
    }
    throw tables_.malformed(from, "the details add up to more than this element's count");
  }

  void add(const DetailTables::Detail& detail, const Locator::Found& found, NamedSymbol& symbol) {
    symbol.function = found.answer.function;
    add_checked(symbol.counts[detail.counter], detail.count);
    Address& start = starts_.try_emplace(symbol.function, kLastAddress).first->second;
    start = std::min(start, found.answer.code.first);
    declarations_.try_emplace(symbol.function, found.answer.frames.back().declared);

    DetailTables::Detail& moved = symbol.details[{found.address, detail.counter}];
    moved = {found.address, detail.counter, moved.count + detail.count, {}};
    moved.element.attributes = source_attributes(found.answer.source());
  }

  XmlAttributes source_attributes(const SourceLine& source) const {
    if (!shows_source_ || source.file.empty()) return {};
    return {{"file", std::string(source.file)}, {"line", std::to_string(source.line)}};
  }

  const std::string& id_of(const Function& function) {
    std::string& id = ids_[&function];
    if (!id.empty()) return id;
    XmlAttributes attributes = source_attributes(declarations_[&function]);
    attributes.emplace(attributes.begin(), "name", function.name);
    attributes.emplace_back("startingaddr", tables_.spell_address(starts_[&function]));
    return id = tables_.add_symbol(std::move(attributes));
  }

  /// Drops what has become empty, and adds the `[jit]` module.
  void rebuild(Element& owner) {
    if (!named_.contains(&owner)) return;
    const auto is_empty_symbol = [](const Element& one) {
      return one.name == "symbol" && one.children.empty();
    };
    owner.children.remove_if(is_empty_symbol);
    for (Element& module : owner.children) module.children.remove_if(is_empty_symbol);
    owner.children.remove_if(
        [](Element& one) { return one.name == "module" && one.child("symbol") == nullptr; });

    std::vector<const NamedSymbol*> order;
    for (const auto& [index, symbol] : named_[&owner]) order.push_back(&symbol);
    std::stable_sort(order.begin(), order.end(), [](const auto* a, const auto* b) {
      return a->counts.begin()->second > b->counts.begin()->second;
    });
    Element module{"module", {{"name", std::string(kJitObject)}}};
    CountsByClass totals;
    for (const NamedSymbol* symbol : order) {
      std::vector<DetailTables::Detail> details;
      for (const auto& [key, detail] : symbol->details) details.push_back(detail);
      for (const auto& [counter, count] : symbol->counts) add_checked(totals[counter], count);
      module.children.push_back(
          {"symbol", {{"idref", id_of(*symbol->function)}}, "", as_elements(symbol->counts)});
      tables_.assign(module.children.back(), details);
    }
    module.children.splice(module.children.begin(), as_elements(totals));
    owner.children.push_back(std::move(module));
  }

  const Job& job_;
  Element& profile_;
  DetailTables tables_;
  Locator locator_;
  bool shows_source_ = false;
  std::set<std::string, std::less<>> later_events_;  ///< Classes that coverage is not counted in.

  std::vector<Element*> owners_;
  std::vector<KeyedSymbol> keyed_symbols_;
  std::map<const Element*, std::map<std::uint32_t, NamedSymbol>> named_;
  std::map<const Function*, Address> starts_;
  std::map<const Function*, SourceLine> declarations_;
  std::map<const Function*, std::string> ids_;
};

Rewritten rewrite_xml(const Job& job) {
  Input& input = job.profile.input();
  Output& output = job.destination.open(input.encoding());
  XmlTree tree(input.read_all(), input.name());
  XmlRewriter rewriter(job, tree.root);
  if (rewriter.name_symbols()) {
    tree.write(output);
  } else {
    output.write(input.window());
  }
  return {"less " + job.output_word()};
}

}  // namespace

Format xml_format() {
  return {.name = "opreport-xml",
          .recognise = recognise_xml,
          .survey = survey_report<rewrite_xml>,
          .takes = {.maps = true},
          .output_signature = R"(name="\[jit\]")"};
}

}  // namespace jitfix::oprofile
