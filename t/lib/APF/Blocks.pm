package APF::Blocks;

# Test::Nginx::Socket, set up for this module: a free port, a master and two
# workers, and no trouble in the log. A block's "request" is "GET /t" unless it
# says otherwise. In its configuration, $TEST_NGINX_BACKEND is the address of a
# server that answers "backend" and the target, and "--- backend" adds to that.

use v5.36;

use File::Temp qw(tempdir);

use APF::Config qw(temp_paths);
use APF::Loop   qw(free_address);
use APF::Nginx;
use APF::System qw(module_path nginx_command project_path write_file);

use lib project_path('build/Test-Nginx');

# Test::Nginx reads these as it loads, and again for each block.
BEGIN {
    my $directory = tempdir('apf-XXXXXX', TMPDIR => 1, CLEANUP => 1);
    my $address   = free_address();
    my $command   = join q{ }, map { "'$_'" } nginx_command();

    # What nginx says before it has read its configuration belongs in the log.
    my $launcher = write_file("$directory/nginx", <<~"END");
        #!/bin/sh
        [ "\$1" = -V ] || exec 2>> '$directory/servroot/logs/error.log'
        exec $command -e stderr "\$@"
        END

    chmod 0755, $launcher;

    ## no critic (RequireLocalizedPunctuationVars)
    %ENV = (
        %ENV,
        TEST_NGINX_BACKEND     => free_address(),
        TEST_NGINX_BINARY      => $launcher,
        TEST_NGINX_CLIENT_PORT => $address =~ s/.*://r,
        TEST_NGINX_SERVER_PORT => $address,
        TEST_NGINX_SERVROOT    => "$directory/servroot",
        TEST_NGINX_TIMEOUT     => 30,
    );
}

use Test::Nginx::Socket -Base;

master_on();
workers(2);
log_level('info');
no_long_string();
no_shuffle();

add_block_preprocessor(sub ($block) {
    my $backend =
          'server { listen $TEST_NGINX_BACKEND; access_log off; '
        . ($block->backend // q{})
        . ' location / { return 200 "backend $request_uri\n"; } }';

    $block->set_value(
        http_config => join "\n",
        $block->http_config // (), temp_paths(), $backend
    );
    $block->set_value(
        main_config => join "\n",
        module_path() ? 'load_module "' . module_path() . '";' : (),
        $block->main_config // ()
    );
    $block->set_value(config => "\n") if !defined $block->config;

    if (defined $block->must_die) {
        $block->set_value(
            error_log => [ '[emerg]', split /\n/, $block->error_log ]);
        $block->set_value(no_error_log => [qr/Sanitizer|runtime error:/]);

        return;
    }

    $block->set_value(request => 'GET /t')
        if !grep { defined $block->$_ }
        qw(request raw_request pipelined_requests);
    $block->set_value(no_error_log => [$APF::Nginx::TROUBLE])
        if !defined $block->no_error_log;
});

1;
