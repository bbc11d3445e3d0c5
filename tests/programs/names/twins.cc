// Functions that are easily taken for one another.
#include "twins.h"

KEEP static void init()
{
    sink = 3;
}

volatile long sink;

// clang-format off
namespace warehouse {
struct Row {};
struct Column {};
template <class Item, class Policy = void> struct List {};

template <class Key, class Value> struct InventoryOfEverything {
    KEEP static void find_matching_entries() { sink = sizeof(Key) + sizeof(Value); }
};

struct IncomingShipmentHandler { KEEP static void process_the_next_request() { sink = 4; } };
struct OutgoingShipmentHandler { KEEP static void process_the_next_request() { sink = 5; } };
} // namespace warehouse

KEEP void add(int) { sink = 6; }
KEEP void add(double) { sink = 7; }
KEEP void add(const warehouse::List<warehouse::Row> &) { sink = 8; }
KEEP void add(const warehouse::List<warehouse::Column> &) { sink = 9; }
KEEP void recalculate_all_the_outstanding_balances_v1() { sink = 10; }
KEEP void recalculate_all_the_outstanding_balances_v2() { sink = 11; }

inline namespace one { KEEP __attribute__((abi_tag("new"))) void tagged() { sink = 12; } }
KEEP void untagged() asm("_ZN3one6taggedEv"); KEEP void untagged() { sink = 13; }

struct File {
    KEEP virtual ~File() { sink = 14; }
    KEEP void size() { sink = 15; }
    KEEP void size() const { sink = 16; }
};

struct Root {};
struct Middle : virtual Root { KEEP Middle() { sink = 17; } };
struct Leaf : Middle { KEEP Leaf() { sink = 18; } };
// clang-format on

int main()
{
    using namespace warehouse;
    auto first = []() KEEP { sink = 19; };
    auto second = []() KEEP { sink = 20; };
    static File file;

    call_library();
    call_other_file();
    TIMES(104, init());
    TIMES(105, in_header());
    TIMES(106, add(1));
    TIMES(107, add(1.0));
    TIMES(108, add(List<Row>()));
    TIMES(109, add(List<Column>()));
    TIMES(110, InventoryOfEverything<int, Row>::find_matching_entries());
    TIMES(111, InventoryOfEverything<int, List<Row>>::find_matching_entries());
    TIMES(112, InventoryOfEverything<int, List<Column>>::find_matching_entries());
    TIMES(113, InventoryOfEverything<long, Row>::find_matching_entries());
    TIMES(114, IncomingShipmentHandler::process_the_next_request());
    TIMES(115, OutgoingShipmentHandler::process_the_next_request());
    TIMES(116, recalculate_all_the_outstanding_balances_v1());
    TIMES(117, recalculate_all_the_outstanding_balances_v2());
    TIMES(118, tagged());
    TIMES(119, untagged());
    TIMES(120, file.size());
    TIMES(121, static_cast<const File &>(file).size());
    TIMES(122, first());
    TIMES(123, second());
    TIMES(124, delete new File); // and `file` makes it 125 for the other destructor
    TIMES(126, Middle());
    TIMES(127, Leaf());
}
