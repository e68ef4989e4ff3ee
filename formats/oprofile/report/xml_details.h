#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <unordered_map>
#include <vector>

#include "oprofile/report/xml_tree.h"
#include "support/address.h"

namespace jitfix::oprofile {

/// The two tables at the end of `opreport -X -d`, which `<symbol idref detaillo detailhi>` refers
/// to:
///
///     <symboltable> <symboldata id name startingaddr/> ...
///     <detailtable> <symboldetails id> <detaildata id vmaoffset> <count class>N</count> ...
///
/// A symbol is listed once, and each thread that ran it owns a stretch of its details.
class DetailTables {
 public:
  struct Detail {
    std::uint64_t vma = 0;
    std::string counter;  ///< The class: an event, a CPU or a unit mask.
    Cost count = 0;
    /// As it was read; for a new detail, only its attributes for the source position.
    Element element;
  };

  /// A report without details is an Error.
  DetailTables(Element& profile, std::string file);

  /// The name of the symbol that a `<symbol>` element refers to.
  std::string_view name_of(const Element& symbol) const;
  /// The details that a `<symbol>` element owns.
  std::vector<Detail> details_of(const Element& symbol) const;

  /// Lists a new symbol, and returns its id.
  std::string add_symbol(XmlAttributes attributes);
  /// Gives a `<symbol>` element its details. Those that its symbol had before are forgotten, so
  /// this is to be called for all its uses or for none.
  void assign(Element& symbol, const std::vector<Detail>& details);
  /// Writes the assigned details into the tables, and drops the symbols that have none left.
  void commit();

  std::string spell_address(Address address) const;
  Error malformed(const Element& element, std::string_view cause) const;

 private:
  std::string file_;
  Element* symbol_table_;
  Element* detail_table_;
  Element* bytes_table_;
  std::unordered_map<std::string_view, const Element*> symbols_;
  std::unordered_map<std::string_view, std::vector<const Element*>> details_;
  std::uint64_t next_id_ = 0;
  std::size_t address_digits_ = 8;
  std::map<std::string, std::list<Element>> assigned_;
};

}  // namespace jitfix::oprofile
