// Runs the current test again in several processes.
#pragma once

#include <gtest/gtest.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cstdlib>
#include <string>
#include <vector>

namespace test {

/// Which of the processes this is, or -1 in the one that starts them.
inline int process_number() {
  const char* number = std::getenv("WARPFOLD_TEST_PROCESS");
  return number != nullptr ? std::stoi(number) : -1;
}

/// Expects the current test to pass in each of `count` new processes, which inherit the environment.
inline void run_in_processes(int count) {
  const testing::TestInfo& current = *testing::UnitTest::GetInstance()->current_test_info();
  std::string program = "/proc/self/exe";
  std::string filter = std::string("--gtest_filter=") + current.test_suite_name() + "." + current.name();
  std::string brief = "--gtest_brief=1";
  char* const arguments[] = {program.data(), filter.data(), brief.data(), nullptr};

  std::vector<pid_t> children;
  for (int i = 0; i < count; ++i) {
    setenv("WARPFOLD_TEST_PROCESS", std::to_string(i).c_str(), 1);
    pid_t child = 0;
    const int error = posix_spawn(&child, program.c_str(), nullptr, nullptr, arguments, environ);
    EXPECT_EQ(error, 0) << "process " << i << " did not start";
    if (error == 0) children.push_back(child);
  }
  unsetenv("WARPFOLD_TEST_PROCESS");
  for (const pid_t child : children) {
    int status = -1;
    waitpid(child, &status, 0);
    EXPECT_EQ(status, 0) << "a process failed, or was ended by a signal";
  }
}

}  // namespace test
