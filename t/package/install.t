# "make install" and "make uninstall".

use v5.36;
use lib 't/lib';
use APF::System qw(module_path);
use APF::Test;

use File::Temp ();

my $NAME = 'ngx_http_apf_module.so';

my $root = File::Temp->newdir('apf root XXXXXX', TMPDIR => 1);

for my $case ([ '/usr/lib/nginx/modules' => () ],
    [ '/opt/modules' => qw(MODULES_DIR=/opt/modules NGINX=absent) ])
{
    my ($directory, @variables) = @$case;
    my $path = "$root$directory/$NAME";

    my ($ok, $output) = run(qw(make install), "DESTDIR=$root", @variables);

    ok $ok, "make install @variables" or diag $output;
    ok read_file($path) eq read_file(module_path()), "fills $directory";

    run(qw(make uninstall), "DESTDIR=$root", @variables);
    ok !-e $path, 'make uninstall empties it';
}

my (undef, $complaint) = run(qw(make install NGINX=absent), "DESTDIR=$root");

like $complaint, qr/cannot find "absent": set NGINX/,
    'a missing nginx is named';

subtest 'a module for another nginx is refused' => sub {
    my $other = read_file(module_path());

    # The signature of nginx's build options.
    $other =~ s/\d,\d,\d,\K([01]{30,})/$1 =~ tr{01}{10}r/e;

    local $ENV{DESTDIR} = "$root/refused";

    my ($ok, $output) = run(qw(tools/install-module install),
        write_file("$root/$NAME", $other));

    ok !$ok && !-e $ENV{DESTDIR}, 'nothing is installed';
    like $output, qr/not binary compatible.*set NGINX_SRC/s, 'and it says why';
};

done_testing;
