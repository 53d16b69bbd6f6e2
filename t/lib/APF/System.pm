package APF::System;

# Files, programs, and the nginx under test, which these choose:
#
#     TEST_NGINX_BINARY  by default /usr/sbin/nginx
#     TEST_APF_MODULE    by default build/ngx_http_apf_module.so; empty if the
#                        module is linked into the binary

use v5.36;

use Carp           qw(croak);
use Cwd            qw(abs_path);
use Exporter       qw(import);
use File::Basename qw(dirname);
use File::Path     qw(make_path);
use File::Spec;
use IPC::Open3 qw(open3);

our @EXPORT_OK = qw(module_path nginx_command nginx_is_at_least project_path
    read_file run write_file);

my $PROJECT = abs_path(dirname(__FILE__) . '/../../..');
my $BINARY  = $ENV{TEST_NGINX_BINARY} // '/usr/sbin/nginx';

sub project_path ($path) {
    return File::Spec->rel2abs($path, $PROJECT);
}

sub module_path () {
    my $path = $ENV{TEST_APF_MODULE} // 'build/ngx_http_apf_module.so';

    return $path && project_path($path);
}

# A module built with sanitizers needs their library loaded before nginx.
sub nginx_command () {
    state $libraries = module_path() && (run('ldd', module_path()))[1];

    my ($asan) = $libraries =~ m{(/\S+/libasan\S+)};

    return $BINARY if !$asan;
    return 'env', "LD_PRELOAD=$asan", 'ASAN_OPTIONS=detect_leaks=0', $BINARY;
}

sub nginx_is_at_least ($version) {
    state $banner = (run($BINARY, '-v'))[1];

    my ($installed) = $banner =~ m{/([\d.]+)};

    return version->parse("v$installed") >= version->parse("v$version");
}

# Returns whether the program succeeded, and all that it printed. Clients and
# backends stand still meanwhile.
sub run (@command) {
    my $pid = open3(my $input, my $output, undef, 'timeout', 60, @command);

    close $input;
    my $text = do { local $/ = undef; <$output> };
    waitpid $pid, 0;

    return ($? == 0, $text // q{});
}

sub read_file ($path, $offset = 0) {
    open my $file, '<:raw', $path or croak "cannot read $path: $!";
    seek $file, $offset, 0;
    my $text = do { local $/ = undef; <$file> };
    close $file;

    return $text // q{};
}

sub write_file ($path, $text) {
    make_path(dirname($path));

    open my $file, '>:raw', $path or croak "cannot write $path: $!";
    print {$file} $text;
    close $file or croak "cannot write $path: $!";

    return $path;
}

1;
