package Bench::Setup;

# What the sections' configurations of nginx have in common.

use v5.36;

use Exporter qw(import);
use IO::Socket::INET;

use APF::Loop qw(wait_until);
use APF::Nginx;
use APF::Process;
use APF::System   qw(project_path);
use Bench::Report qw(check);

our @EXPORT_OK =
    qw(built listening nginx schemas tenant_zone under $MOST_SCHEMAS);

# A zone takes 10,000, and three are built in.
our $MOST_SCHEMAS = 9997;

# The path of something in the benchmark's part of the build directory.
sub built ($name) {
    return project_path(($ENV{BENCH_DIR} // 'build/bench') . "/$name");
}

# An APF::Nginx, not yet started, that logs only errors and keeps connections.
sub nginx (%options) {
    return APF::Nginx->new(
        log_level => 'error',
        events    => 'worker_connections 4096;',
        %options,
        main   => 'worker_rlimit_nofile 8192; ' . ($options{main} // q{}),
        server => "access_log off; keepalive_requests 1000000000;\n"
            . $options{server},
    );
}

# One level, and a flow for each value of X-Tenant.
sub tenant_zone ($seats, $level_parameters = q{}) {
    return <<~"END";
        apf_zone api seats=$seats {
            apf_priority_level catch-all $level_parameters;
            apf_flowschema tenants level=catch-all flow=\$http_x_tenant;
        }
        END
}

# So many schemas, which take the matches in turn, with their number for "%d".
sub schemas ($count, @matches) {
    return join q{}, map {
        sprintf
            "apf_flowschema s$_ level=catch-all $matches[ $_ % @matches ];\n",
            $_
    } 1 .. $count;
}

# Starts a server, and returns its APF::Process once it takes connections.
sub listening ($address, @command) {
    my $process = APF::Process->start(@command);

    wait_until("$command[0] to listen",
        sub { $process->has_exited || IO::Socket::INET->new($address) });
    check(!$process->has_exited, "$command[0] ended: " . $process->output);

    return $process;
}

# Runs nginx as a single process under a tool.
sub under ($nginx, @tool) {
    return listening($nginx->address, @tool, $nginx->command,
        -g => 'master_process off;');
}

1;
