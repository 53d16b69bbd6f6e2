package Bench::Record;

# Writes a section's tables into docs/benchmarks.md, between its two marks, and
# draws the chart anew from the tables on that page.

use v5.36;

use Carp     qw(croak);
use Exporter qw(import);

use APF::System   qw(nginx_command project_path read_file run write_file);
use Bench::Chart  qw(chart);
use Bench::Report qw(figure);

our @EXPORT_OK = qw(record);

my $PAGE  = project_path('docs/benchmarks.md');
my $CHART = project_path('docs/benchmarks.svg');

sub record ($section, $tables) {
    my $page = read_file($PAGE);

    $page = _replace($page, $section, $tables);
    $page = _replace($page, machine => _machine());

    write_file($PAGE,  $page);
    write_file($CHART, chart(_cells($page)));

    return;
}

sub _replace ($page, $name, $text) {
    $page =~ s{<!-- $name -->\n\K.*?(?=<!-- /$name -->)}{\n$text\n}s
        or croak qq{$PAGE has no marks for "$name"};

    return $page;
}

sub _version (@command) {
    return (run(@command))[1] =~ /(\d+\.\d+[.\d]*)/
        ? $1
        : croak "no $command[0]";
}

sub _machine () {
    my @cores       = read_file('/proc/cpuinfo')   =~ /^processor\s*:/mg;
    my ($model)     = read_file('/proc/cpuinfo')   =~ /^model name\s*: (.*)/m;
    my ($memory_kb) = read_file('/proc/meminfo')   =~ /^MemTotal:\s+(\d+)/m;
    my ($system)    = read_file('/etc/os-release') =~ /^PRETTY_NAME="(.*)"/m;

    return
        sprintf "The figures are from %d cores (%s) with %s GB, under %s,\n"
        . "with nginx %s, HAProxy %s and GCC %s.\n",
        scalar @cores, $model // 'model unknown', figure($memory_kb / 2**20),
        $system, _version(nginx_command(), '-v'),
        _version(qw(/usr/sbin/haproxy -v)), _version(qw(gcc -dumpfullversion));
}

# Each table by its first heading: its rows by their first cells, and each row's
# cells by their headings. The second column is also called "figure".
sub _cells ($page) {
    my %tables;

    for my $table ($page =~ /((?:^\|.*\n)+)/mg) {
        my ($head, undef, @rows) =
            map { [ tr/`//dr =~ /\| *(.*?) *(?=\|)/g ] } split /\n/, $table;

        for my $row (@rows) {
            $tables{ $head->[0] }{ $row->[0] } = {
                figure => $row->[1],
                map { $head->[$_] => $row->[$_] } keys @$head
            };
        }
    }

    return \%tables;
}

1;
