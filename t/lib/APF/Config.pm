package APF::Config;

# Writes a whole nginx.conf from a test's options:
#
#     http, server  text for those blocks. The server proxies everything to
#                   "http://backend" unless its text has a "location /".
#     main, events  text for those contexts
#     workers       1 by default
#     tls           true to listen with TLS too, and ask for certificates
#     config        a whole file or the inside of http, in place of the above
#     files         names and contents of files to put beside nginx.conf
#     module        false to leave the module out
#     log_level     "info" by default, where the module logs what it queues
#
# In all of these, {{dir}} is nginx's directory, {{project}} this tree, and
# {{backend}} the backend's address. {{server_crt}}, {{server_key}} and
# {{ca_crt}} are files. {{address:NAME}} is a free address, always the same for
# one name; the server above listens on those named http, h2 and tls.

use v5.36;

use Carp       qw(croak);
use Exporter   qw(import);
use List::Util qw(pairs);

use APF::Certificate qw(authority certificate);
use APF::System      qw(module_path nginx_is_at_least project_path read_file);

our @EXPORT_OK = qw(conf_file expand render temp_paths);

my @NGINX_VARIABLES = qw(request_uri status pid);
my @APF_VARIABLES   = qw(apf_status apf_reason apf_flowschema
    apf_priority_level apf_flow apf_user apf_seats apf_wait_time);

# The text of a file in conf/, with each string replaced by the next.
sub conf_file ($name, @replacements) {
    my $text = read_file(project_path("conf/$name"));

    for my $pair (pairs @replacements) {
        my ($old, $new) = @$pair;

        $text =~ s/\Q$old\E/$new/g or croak "conf/$name has no \"$old\"";
    }

    return $text;
}

# Debian's nginx would use directories that only root may create.
sub temp_paths () {
    return join q{ },
        map { "${_}_temp_path ${_}_temp;" }
        qw(client_body proxy fastcgi uwsgi scgi);
}

sub expand ($text, $nginx) {
    my %values = (
        address    => sub ($name) { $nginx->address($name) },
        backend    => sub { $nginx->backend->address },
        dir        => sub { $nginx->dir },
        project    => sub { project_path(q{.}) },
        ca_crt     => sub { authority() . '.crt' },
        server_crt => sub { certificate('/CN=localhost') . '.crt' },
        server_key => sub { certificate('/CN=localhost') . '.key' },
    );

    my $names = join q{|}, keys %values;

    return $text =~ s/\{\{($names)(?::(\w+))?\}\}/$values{$1}->($2)/ger;
}

sub render ($nginx, %options) {
    my $has_module = $options{module} // 1;
    my $text       = $options{config} // _http(%options);

    $text = "http {\n$text}\n" if $text !~ /^http \{/m;
    $text =~ s/^load_module .*apf_module.*//m;
    $text =~ s/^http \{\K/_http_defaults($has_module)/me;
    $text .= "events { @{[ $options{events} // q{} ]} }\n"
        if $text !~ /^events\b/m;
    $text .= "worker_processes @{[ $options{workers} // 1 ]};\n"
        if $text !~ /^worker_processes\b/m;

    $text = join "\n", $has_module
        && module_path() ? 'load_module "' . module_path() . '";' : (),
        $> == 0          ? 'user root;'                           : (),
        'daemon off; pid nginx.pid;',
        'error_log error.log ' . ($options{log_level} // 'info') . ';',
        $options{main} // (), $text;

    $text = expand($text, $nginx);

    for my $address ($text =~ /(?:^|[;{])\s*listen\s+([^\s;]+)/mg) {
        croak "\"listen $address\" is not on loopback"
            if $address !~ /^(?:127\.|\[::1\]|unix:)/;
    }

    return $text;
}

sub _http_defaults ($has_module) {
    my $fields = join q{,}, map { qq{"$_":"\$$_"} } @NGINX_VARIABLES,
        $has_module ? @APF_VARIABLES : ();

    return
          temp_paths()
        . " log_format test escape=json '{$fields}';"
        . ' access_log access.log test;';
}

sub _http (%options) {
    my ($http, $server) = map { $_ // q{} } @options{qw(http server)};
    my ($h2,   $h2_on) =
        nginx_is_at_least('1.25.1') ? (q{}, 'http2 on;') : ('http2', q{});

    $server .= "\nlocation / { proxy_pass http://backend; }"
        if $server !~ m{location / };

    $server .= <<~"END" if $options{tls};

        listen {{address:tls}} ssl $h2 reuseport;
        ssl_certificate {{server_crt}};
        ssl_certificate_key {{server_key}};
        ssl_client_certificate {{ca_crt}};
        ssl_verify_client optional_no_ca;
        END

    return <<~"END";
        upstream backend { server {{backend}} max_fails=0; }
        $http
        server {
            listen {{address:http}} reuseport backlog=4096;
            listen {{address:h2}} $h2 reuseport;
            $h2_on
            location = /-/pid { return 200 \$pid; access_log off; }
        $server
        }
        END
}

1;
