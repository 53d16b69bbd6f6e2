# The package that "make deb" has built.

use v5.36;
use lib 't/lib';
use APF::Seats qw(seats_are_free);
use APF::Test;

use File::Temp ();

my ($version) = read_file('CHANGELOG.md') =~ /^## (\S+)/m;
my ($package) = glob "$ENV{TEST_APF_BUILD}/libnginx-mod-http-apf_${version}_*";

my $root   = File::Temp->newdir;
my $manual = "$root/usr/share/doc/libnginx-mod-http-apf";
my $module = "$root/usr/lib/nginx/modules/ngx_http_apf_module.so";

sub output (@command) {
    my ($ok, $text) = run(@command);

    return $ok ? $text : die "@command: $text\n";
}

output('dpkg-deb', '--raw-extract', $package, $root);

is output(qw(lintian --allow-root --display-info --pedantic), $package), q{},
    'lintian has nothing to say';

like read_file("$root/DEBIAN/control"), qr/^Depends: .*\b$_/m, "it needs $_"
    for qw(nginx-abi- libhiredis libyaml libpcre2);

is read_file("$root/usr/share/nginx/modules-available/mod-http-apf.conf"),
    "load_module modules/ngx_http_apf_module.so;\n", 'a file loads the module';
like read_file("$root/DEBIAN/postinst"), qr/50-mod-http-apf\.conf/,
    'and is enabled on installation';

is_deeply [ grep { read_file("$manual/$_") ne read_file($_) }
        glob 'README.md docs/*.md conf/*' ],
    [], 'the manual and the examples are there, ready to use';

is_deeply [ output(qw(nm --dynamic --defined-only), $module) =~ /(\S+)$/mg ],
    [qw(ngx_module_names ngx_module_order ngx_modules)],
    'all but the table of modules is hidden';

local $ENV{TEST_APF_MODULE} = $module;

subtest 'it limits a backend' => sub {
    my ($nginx) = start(workers => 2, http => 'apf_zone z seats=3 {} apf z;');

    seats_are_free($nginx, 3, 'to its seats');
};

subtest 'unused, it lets every request through' => sub {
    my ($nginx) = start();

    $nginx->running("/$_") for 1 .. 4;
    is $nginx->backend->count, 4, 'at once';
};

subtest 'with no http block, it is inert' => sub {
    my $nginx = APF::Nginx->new;

    write_file($nginx->dir . '/nginx.conf', <<~"END");
        load_module "$module";
        daemon off; pid nginx.pid; error_log error.log warn;
        worker_processes 2;
        events {}
        END

    ok $nginx->start->reload, 'nginx starts and reloads';
    $nginx->stop('QUIT');
    is $nginx->error_log, q{}, 'and stops, with nothing to report';
};

done_testing;
