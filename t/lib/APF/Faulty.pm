package APF::Faulty;

# An nginx with t/faults/faults.c preloaded, which describes the faults.

use v5.36;

use parent 'APF::Nginx';

use APF::System qw(project_path write_file);

sub command ($self) {
    my $library = project_path($ENV{TEST_APF_FAULTS} // 'build/t/faults.so');
    my @command = $self->SUPER::command;

    # The sanitizer's library, if there is one, has to come second.
    s/^LD_PRELOAD=\K/$library:/                   for @command;
    s/^ASAN_OPTIONS=\K/verify_asan_link_order=0:/ for @command;

    return 'env', "LD_PRELOAD=$library", 'APF_FAULTS=' . $self->dir, @command;
}

sub inject ($self, $fault) {
    write_file($self->dir . "/$fault", q{});

    return $self;
}

1;
