"""The texts that list what can be typed."""

TREE_INTRODUCTION = """\
Items that branch off together belong together. Accept the tree if all of it is
right. If not, correct one thing. Giving the whole grouping saves questions."""

TREE_KEYS = """\
  a  all correct    1 2 3  1 and 2 belong together, apart from 3
  s  skip           (1 2) (3 4) 5 6  the whole right grouping
  u  undo    n 1 2 NAME  name a group    t  whole tree    ?  more    q  quit"""

TREE_REPLIES = """\
  a                  accept: every grouping shown is right
  2 5 1              items 2 and 5 belong together, apart from item 1
  = 2 5 1            no two of these are closer than the others
  ((1 2) 3) (4 5) 6  the right grouping; leave out any item that you do not know
  n 2 5 Birds        name the smallest group shown that holds items 2 and 5"""

SCREEN_INTRODUCTION = """\
Each item is shown with its group, the most doubtful first. Accept the screen if
every item is in the right group, and otherwise say where one belongs."""

SCREEN_KEYS = """\
  a  all correct    3 Fruit  item 3 belongs in Fruit    s  skip
  u  undo           t  whole tree    ?  more    q  quit"""

SCREEN_REPLIES = """\
  a                  accept: every item is in the right group
  3 Fruit            item 3 belongs in Fruit
  3 Fruit; 7 Dairy   several fixes, and all the other items are right"""

COMMANDS = """\
  s  skip    u  undo    h  list replies and edits    w 12  withdraw number 12
  d  doubtful replies    t [GROUP]  show the tree    find TEXT    about X
X and Y are items or groups, by name or by numbers shown. Edits are firm.
  move X to Y (or to top)    group X, Y as NAME    rename X to NAME
  merge X into Y    dissolve X    add NAME [to Y]    remove X    depth 2
  f  finish: name groups and place stragglers    changes  since the draft
  e [FILE]  export the tree    q  quit; run the same command to go on"""

WORDS = {
    **dict.fromkeys(["accept", "y", "yes", "ok"], "a"),
    **dict.fromkeys(["tree", "v", "view"], "t"),
    **dict.fromkeys(["quit", "exit"], "q"),
    **{"skip": "s", "undo": "u", "name": "n", "history": "h", "withdraw": "w", "export": "e"},
    **{"doubts": "d", "finish": "f", "help": "?", "equal": "=", "ask": "about", "mv": "move"},
}
