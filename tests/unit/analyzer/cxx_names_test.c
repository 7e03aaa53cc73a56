#include "symbols/cxx_names.h"
#include "unit.h"

static void shortens_names(void **state)
{
    static const char *const names[][2] = {
        {"main", "main"},
        {"<module>", "<module>"},
        {"train.<locals>.<lambda>", "train.<locals>.<lambda>"},
        {"(frames missing)", "(frames missing)"},
        {"Buffer<float>::resize(unsigned long) const", "Buffer<float>::resize"},
        {"(anonymous namespace)::Grid::name[abi:cxx11]", "Grid::name"},
        {"thrust::THRUST_300001_SM_750_NS::device_vector<float, "
         "thrust::THRUST_300001_SM_750_NS::device_allocator<float> >::resize",
         "thrust::device_vector<...>::resize"},
        {"Solver::run(int, char**) const::{lambda(float*)#2}::operator()", "Solver::run::{lambda}"},
        {"Queue<int>::operator<<", "Queue<int>::operator<<"},
        {"Pool::operator()(unsigned long)", "Pool::operator()"},
        {"Managed::operator new[]", "Managed::operator new[]"},
        {"pick<((1)>(2)), void (*)(int, long, char const*)>::run", "pick<...>::run"},
        {"std::thread::_State_impl<std::thread::_Invoker<std::tuple<main::{lambda(int)#1}, int> > "
         ">::_M_run",
         "main::{lambda}"},
        {"a_long_namespace_of_the_company::and_one_of_the_project::and_its_details::Matrix::resize",
         "...::and_one_of_the_project::and_its_details::Matrix::resize"},
        {"cut<off(", "cut<off("},
    };

    (void)state;
    for (size_t i = 0; i < sizeof names / sizeof names[0]; i++)
        assert_string_equal(cxx_short_name(names[i][0]).text, names[i][1]);
}

static void knows_the_toolkits_namespaces(void **state)
{
    (void)state;
    assert_true(cxx_is_of_toolkit("std::make_unique<Buffer>"));
    assert_true(cxx_is_of_toolkit("cuda::__4::mr::resource::allocate"));
    assert_true(cxx_is_of_toolkit("wrapped::cub::CachingDeviceAllocator::DeviceAllocate"));
    assert_false(cxx_is_of_toolkit("solve<thrust::device_vector<float> >"));
    assert_false(cxx_is_of_toolkit("engine::cuda::allocate"));
    assert_false(cxx_is_of_toolkit("cube::fill"));
    assert_false(cxx_is_of_toolkit(""));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(shortens_names),
        cmocka_unit_test(knows_the_toolkits_namespaces),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
