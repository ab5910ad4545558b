#include "model/store/code_names.h"
#include "model/store/function_names.h"

#include <gtest/gtest.h>

namespace gapline::test {

TEST(FunctionNames, AShortNameIsTheFunctionWithItsScopes)
{
    const std::pair<const char*, const char*> names[]{
        {"main", "main"},
        {"solve.constprop.0.isra.0", "solve"},
        {"solve.cold", "solve"},
        {"solve(int) [clone .part.0]", "solve"},
        {"main.(*Solver).step", "main.(*Solver).step"},
        {"std::vector<int, std::allocator<int> > const* app::make<int, 3>(char const*)", "app::make"},
        {"unsigned long app::Grid<float>::size<2>() const &", "app::Grid::size"},
        {"decltype (({parm#1}->size)()) count<Box*>(Box*)", "count"},
        {"std::enable_if<((3)>(2))&&((1)<(2)), void>::type app::pick<3>()", "app::pick"},
        {"app::(anonymous namespace)::Solver::~Solver()", "app::Solver::~Solver"},
        {"void (anonymous namespace)::step<float>(float)", "step"},
        {"app::title[abi:cxx11](int)", "app::title"},
        {"std::__cxx11::basic_string<char>::append(char const*)", "std::basic_string::append"},
        {"non-virtual thunk to Solver::run()", "Solver::run"},
        {"Grid::operator()(int, int) const", "Grid::operator()"},
        {"Grid::operator[](unsigned long)", "Grid::operator[]"},
        {"Grid<int>::operator->() const", "Grid::operator->"},
        {"bool app::operator< <float>(Box<float> const&, Box<float> const&)", "app::operator<"},
        {"std::ostream& operator<< <int>(std::ostream&, Box<int>)", "operator<<"},
        {"Box::operator+=(Box const&)", "Box::operator+="},
        {"operator new[](unsigned long)", "operator new[]"},
        {"Box::operator std::vector<int, std::allocator<int> >() const", "Box::operator std::vector"},
        {"void sortBy<&(operator<(Box, Box))>(Box*)", "sortBy"},
        {"operators::apply(int)", "operators::apply"},
        {"main::{lambda(int, Box<int>)#2}::operator()(int, Box<int>) const", "main::{lambda#2}"},
        {"auto Solver::run<int>() const::{lambda(auto:1&)#1}::operator()<int>(int&) const", "Solver::run::{lambda#1}"},
        {"main::{lambda:38}::operator()", "main::{lambda:38}"},
        {"main::$_1::operator()() const", "main::{lambda#1}"},
        {"std::thread::_State_impl<std::thread::_Invoker<std::tuple<work(int, int)::{lambda()#3}, int> > >::_M_run()",
         "work::{lambda#3} [std::thread]"},
        {"std::thread::_State_impl<std::thread::_Invoker<std::tuple<void (*)(int), int> > >::_M_run()", "std::thread"},
        {"std::_Function_handler<void (int, int), main::{lambda(int, int)#1}>::_M_invoke(std::_Any_data const&)",
         "main::{lambda#1} [std::function]"},
        {"app::step(std::vector<float>&) [clone ._omp_fn.0]", "app::step [OpenMP region]"},
        {"main._omp_fn.1", "main [OpenMP region]"},
        {".omp_outlined..7", "[OpenMP region]"},
        {"sim::Grid$LT$T$GT$::step::h0123456789abcdef", "sim::Grid::step"},
        {"_$LT$sim..Grid$LT$T$GT$$u20$as$u20$core..ops..Add$GT$::add::h0123456789abcdef", "sim::Grid::add"},
        {"sim::main::_$u7b$$u7b$closure$u7d$$u7d$::h0123456789abcdef", "sim::main::{closure}"},
        {"broken<(", "broken<("},
        {"", ""},
    };
    for (const auto& [demangled, expected] : names)
        EXPECT_EQ(shortFunctionName(demangled), expected) << demangled;
}

TEST(FunctionNames, TheOuterScopesGoFirst)
{
    EXPECT_EQ(withoutOuterScope("a::b::c"), "b::c");
    EXPECT_EQ(withoutOuterScope("c"), "");
    EXPECT_EQ(withoutOuterScope("main::{lambda#1}"), "");
    EXPECT_EQ(withoutOuterScope("a::run [std::thread]"), "run [std::thread]");
    EXPECT_EQ(withoutOuterScope("run [std::thread]"), "");
}

TEST(FunctionNames, AConversionToALibrarysTypeIsTheUsersCode)
{
    EXPECT_FALSE(isSystemSource("Grid::operator std::vector<int, std::allocator<int> >() const", "grid.cpp"));
    EXPECT_TRUE(isSystemSource("void std::sort<int*>(int*, int*)", "grid.cpp"));
}

} // namespace gapline::test
