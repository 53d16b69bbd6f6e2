# nginx's own build, from what "make dist" has packed. The package is built by
# gcc with most of nginx's options, so here it is clang with none.

use v5.36;
use lib 't/lib';
use APF::Test;

use File::Temp ();

my ($version) = read_file('CHANGELOG.md') =~ /^## (\S+)/m;

my $dir    = File::Temp->newdir;
my $source = "$dir/nginx-apf-$version";

# Not run(), whose time limit is too short for a build.
sub shell ($command) {
    my $status = system "{ $command; } > $dir/output 2>&1";

    return ($status == 0, read_file("$dir/output"));
}

sub configure ($options) {
    return "cd $dir && ./configure $options";
}

delete @ENV{qw(MAKEFLAGS MAKELEVEL)};

run(qw(tar -C), $dir, '-xf', "$ENV{TEST_APF_BUILD}/nginx-apf-$version.tar.gz");
symlink "/usr/share/nginx/src/$_", "$dir/$_" for qw(auto configure src);

my ($ok, $output) =
    shell(configure("--with-cc=clang --add-dynamic-module=$source")
        . ' && make -j2 -f objs/Makefile modules');

ok $ok, 'a dynamic module builds' or diag substr $output, -4000;

# Debian has only nginx's headers, so there is no binary to link.
shell(configure("--add-module=$source"));
like read_file("$dir/objs/ngx_modules.c"),
    qr/headers_filter_module,\s+&ngx_http_apf_module,\s+&ngx_http_copy_filter/,
    'a static one takes its place among the filters';

for my $case ([qw(yaml.h YAML)], [qw(xxhash.h xxHash)]) {
    my ($header, $library) = @$case;

    write_file("$dir/$library/$header", "#error missing\n");
    ($ok, $output) = shell("make -C $source CPPFLAGS=-I$dir/$library");

    ok !$ok, "make fails without $header";
    like $output,   qr/requires the $library library/, 'and names the library';
    unlike $output, qr/^cc /m, 'before it compiles anything';
}

done_testing;
