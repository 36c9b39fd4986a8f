#include "commands.hpp"
#include "console.hpp"
#include "snapshot_commands.hpp"

#include <ebb/diagnostics.hpp>

#include <CLI/CLI.hpp>

#include <csignal>
#include <cstdio>

namespace ebb::command {
namespace {

/// Adds a subcommand that works on a content folder.
CLI::App* add_content_command(CLI::App& app, Arguments& arguments, const char* name, const char* description) {
    CLI::App* const command = app.add_subcommand(name, description);
    command->add_option("DIR", arguments.folder, "The content folder")
        ->required()
        ->check(CLI::Validator(CLI::ExistingDirectory).description(""))
        ->type_name("");
    command->add_flag("--allow-missing", arguments.allow_missing,
                      "Only warn of references that dangle or leave the folder, and drop them");
    return command;
}

CLI::App* add_snapshot_command(CLI::App& app, SnapshotArguments& arguments, const char* name, const char* description) {
    CLI::App* const command = app.add_subcommand(name, description);
    command->add_option("SNAPSHOT", arguments.snapshot, "A snapshot in JSON")->required()->type_name("");
    return command;
}

void add_snapshot_commands(CLI::App& app, SnapshotArguments& arguments, int& status) {
    add_snapshot_command(app, arguments, "tune", "Recommend pool sizes from a snapshot, as a profile file")
        ->callback([&] { status = run_tune(arguments); })
        ->add_option("-o,--output", arguments.output, "Write this file instead of standard output")
        ->type_name("FILE");
    CLI::App* const report = add_snapshot_command(app, arguments, "report", "Print a snapshot's tables");
    report->callback([&] { status = run_report(arguments); });
    report->add_flag("--csv", arguments.csv, "Print CSV instead");
    report->add_option("--since", arguments.earlier, "Print what grew or shrank since this snapshot")
        ->type_name("EARLIER");
}

int run(int argc, char** argv) {
    CLI::App app("Packs and checks a game's content, and reads its snapshots.", "ebb");
    app.set_version_flag("--version", "ebb " EBB_VERSION);
    app.require_subcommand(0, 1);
    app.footer("Exit status: 0 for success, 1 for bad content or a failed write, 2 for bad usage.");

    Arguments arguments;
    SnapshotArguments snapshot_arguments;
    int status = exit_bad_usage;
    add_content_command(app, arguments, "pack", "Write a folder's files as ZIP bundles and a manifest")
        ->callback([&] { status = run_pack(arguments); })
        ->add_option("-o,--output", arguments.output, "The pack's folder: new, empty, or a pack to replace")
        ->required()
        ->type_name("OUT");
    add_content_command(app, arguments, "deps", "Print asset<TAB>dependency lines, for a loose folder or a pack")
        ->callback([&] { status = run_deps(arguments); })
        ->add_flag("--dot", arguments.dot, "Print a Graphviz graph instead");
    add_content_command(app, arguments, "verify", "Load, show and free every asset of a loose folder or a pack")
        ->callback([&] { status = run_verify(arguments); });

    add_snapshot_commands(app, snapshot_arguments, status);

    try {
        app.parse(argc, argv);
    } catch (const CLI::ParseError& error) {
        return app.exit(error) == 0 ? exit_success : exit_bad_usage;
    }
    if (app.get_subcommands().empty()) std::fputs(app.help().c_str(), stderr);
    return status;
}

}  // namespace
}  // namespace ebb::command

int main(int argc, char** argv) {
    using namespace ebb::command;
#ifdef SIGXFSZ
    // A limit on file size then fails a write, which is reported and cleaned up.
    std::signal(SIGXFSZ, SIG_IGN);
#endif
    ebb::set_diagnostics_handler([](const ebb::Diagnostic& diagnostic) {
        print_lines(diagnostic.severity == ebb::Severity::warning ? "warning" : "error", diagnostic.message);
    });
    try {
        const int status = run(argc, argv);
        if (std::fflush(stdout) == 0 && std::ferror(stdout) == 0) return status;
        print_lines("error", "cannot write to standard output");
    } catch (const std::exception& error) {
        print_lines("error", error.what());
    }
    return exit_bad_content;
}
