#include "oprofile/report/xml_details.h"

#include "oprofile/report/report.h"
#include "support/text.h"

namespace jitfix::oprofile {

DetailTables::DetailTables(Element& profile, std::string file)
    : file_(std::move(file)),
      symbol_table_(profile.child("symboltable")),
      detail_table_(profile.child("detailtable")),
      bytes_table_(profile.child("bytestable")) {
  if (symbol_table_ == nullptr || detail_table_ == nullptr) {
    throw report_lacks_addresses(file_, "-X -d");
  }
  for (const Element& symbol : symbol_table_->children) {
    const auto id = parse_decimal(symbol.attribute("id"));
    if (!id || *id > 0xffffffff) throw malformed(symbol, "a symbol has no usable id");
    next_id_ = std::max(next_id_, *id + 1);
    symbols_[symbol.attribute("id")] = &symbol;
    if (symbol.attribute("startingaddr").size() > address_digits_) address_digits_ = 16;
  }
  for (const Element& list : detail_table_->children) {
    std::vector<const Element*>& details = details_[list.attribute("id")];
    for (const Element& detail : list.children) details.push_back(&detail);
  }
}

std::string_view DetailTables::name_of(const Element& symbol) const {
  const auto found = symbols_.find(symbol.attribute("idref"));
  if (found == symbols_.end()) throw malformed(symbol, "the idref is not in the symbol table");
  return found->second->attribute("name");
}

std::vector<DetailTables::Detail> DetailTables::details_of(const Element& symbol) const {
  const auto list = details_.find(symbol.attribute("idref"));
  const auto first = parse_decimal(symbol.attribute("detaillo"));
  const auto last = parse_decimal(symbol.attribute("detailhi"));
  if (!first || !last) throw report_lacks_addresses(file_, "-X -d");
  if (list == details_.end() || *last >= list->second.size()) {
    throw malformed(symbol, "the symbol's details are not in the detail table");
  }
  std::vector<Detail> details;
  for (std::uint64_t index = *first; index <= *last; ++index) {
    const Element& element = *list->second[index];
    const auto vma = parse_hex(element.attribute("vmaoffset"));
    const auto count =
        element.children.size() == 1 ? parse_decimal(element.children.front().text) : std::nullopt;
    if (!vma || !count) throw malformed(element, "a detail needs an address and one count");
    details.push_back(
        {*vma, std::string(element.children.front().attribute("class")), *count, element});
  }
  return details;
}

std::string DetailTables::add_symbol(XmlAttributes attributes) {
  std::string id = std::to_string(next_id_++);
  attributes.emplace(attributes.begin(), "id", id);
  symbol_table_->children.push_back({"symboldata", std::move(attributes)});
  return id;
}

void DetailTables::assign(Element& symbol, const std::vector<Detail>& details) {
  std::list<Element>& list = assigned_[std::string(symbol.attribute("idref"))];
  if (details.empty()) return;
  symbol.set_attribute("detaillo", std::to_string(list.size()));
  for (const Detail& detail : details) {
    Element element = detail.element;
    if (element.name.empty()) {
      element.name = "detaildata";
      element.attributes.insert(element.attributes.begin(),
                                {{"id", ""}, {"vmaoffset", spell_address(detail.vma)}});
      element.children = {{"count", {{"class", detail.counter}}, std::to_string(detail.count)}};
    }
    element.set_attribute("id", std::to_string(list.size()));
    list.push_back(std::move(element));
  }
  symbol.set_attribute("detailhi", std::to_string(list.size() - 1));
}

void DetailTables::commit() {
  const auto is_assigned = [&](const Element& element) {
    return assigned_.contains(std::string(element.attribute("id")));
  };
  const auto is_unused = [&](const Element& element) {
    return is_assigned(element) && assigned_[std::string(element.attribute("id"))].empty();
  };
  symbol_table_->children.remove_if(is_unused);
  if (bytes_table_ != nullptr) bytes_table_->children.remove_if(is_unused);
  detail_table_->children.remove_if(is_assigned);
  for (auto& [id, details] : assigned_) {
    if (details.empty()) continue;
    detail_table_->children.push_back({"symboldetails", {{"id", id}}, "", std::move(details)});
  }
  detail_table_->children.sort([](const Element& a, const Element& b) {
    return parse_decimal(a.attribute("id")) < parse_decimal(b.attribute("id"));
  });
}

std::string DetailTables::spell_address(Address address) const {
  return fmt::format("{:0{}x}", address, address > 0xffffffff ? 16 : address_digits_);
}

Error DetailTables::malformed(const Element& element, std::string_view cause) const {
  return error_at_line(file_, element.line, cause);
}

}  // namespace jitfix::oprofile
