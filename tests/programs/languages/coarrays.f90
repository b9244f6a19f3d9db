! Every image reads a sum from image 1 between two `sync all` statements.
program coarrays
  implicit none
  integer :: total[*], seen
  total = 0
  if (this_image() == 1) total = num_images() * (num_images() + 1) / 2
  sync all ! [before]
  seen = total[1] ! [read]
  sync all ! [after]
  print '(i0)', seen
end program
